"""The page in a real Chromium, driven by keyboard."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.support.needs import require
from tests.support.transcripts import Codex

HOSTILE = (
    "</pre></script><img src=x "
    'onerror="document.title=1"><script>document.title=1</script>[[n1"><b '
    "id=owned>]]"
)


@pytest.fixture
def page(world, session):
    require(
        chromium := shutil.which("chromium") or shutil.which("chromium-browser"),
        "chromium is not installed",
    )
    session.user(f"Add refunds {HOSTILE}").create("ledger.py", "class RefundLedger: ...")
    session.user("Keep amounts in whole cents.\n\nNever touch the Pelican gateway.")
    session.compact(f"A thin summary {HOSTILE}\nKeep amounts in whole cents.")
    session.agent("Still working.\n" * 200).save()
    Codex(world).user("Tidy the changelog").agent("Tidied.").compact().save()
    world.run(
        "note",
        "add",
        f"Walrus {HOSTILE}",
        "First wording",
        "--expires",
        "2020-01-01",
        "--evidence",
        "Add refunds",
    )
    world.run("note", "edit", "n1", "--content", f"Second wording {HOSTILE}")
    world.run("note", "add", "Wombat", f"See [[n1]] and [[n9]] {HOSTILE}", "--type", "page")
    world.run("note", "add", "Broken", f"[[n9]] {HOSTILE}")
    world.run("note", "add", "Outdated", "[[n8]]")
    world.run("dream")
    world.run("note", "edit", "n4", "--content", "Mended by hand")
    world.run("context", "--card")
    world.run("view", "--output", world.home / "page.html")
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        opened = playwright.chromium.launch(
            executable_path=chromium,
            args=flags,
            env={"HOME": str(world.home), "PATH": "/usr/bin:/bin"},
        ).new_page()
        opened.requested = []
        opened.on("request", lambda request: opened.requested.append(request.url))
        opened.goto((world.home / "page.html").as_uri())
        yield opened


def test_everything_is_shown_as_text_and_nothing_is_requested(page):
    text = page.text_content("main")
    for part in (
        "A thin summary",
        "edited, newest first: ledger.py",
        "First wording",
        "stale? it was due",
        "Wombat",
        "+(link gone)",
        "updated",
    ):
        assert part in text
    assert text.count(HOSTILE) >= 6
    assert (page.title(), page.locator("img, #owned").count(), page.requested) == (
        "shop: moorline memory",
        0,
        [page.url],
    )


def test_it_works_by_keyboard_and_follows_the_colour_scheme(page):
    page.keyboard.press("/")
    page.keyboard.type("wombat verified")
    assert page.locator(".item:visible").count() == 1
    for key in ("Tab", "Enter", "Tab", "Enter"):  # to the page, open it, to its link, follow it
        page.keyboard.press(key)
    page.wait_for_selector("#n1[open]:visible")
    page.keyboard.press("Escape")
    assert page.locator(".item:visible").count() == page.locator(".item").count()
    colours = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colours.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(colours) == 2


def test_the_filter_finds_what_was_said_and_leads_to_it_below_the_bar(page):
    page.set_viewport_size({"width": 360, "height": 640})
    page.fill("#filter", "pelican")
    assert page.locator(".item:visible").count() == 1
    assert page.locator(".matches mark").all_text_contents() == ["Pelican"]
    page.click(".matches a")
    page.wait_for_selector(".said:target:visible")
    bar, target = page.locator("nav").bounding_box(), page.locator(":target").bounding_box()
    assert bar["y"] + bar["height"] <= target["y"] < 640
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    place = page.evaluate("scrollY")
    page.keyboard.press("/")
    assert page.evaluate("scrollY") == place


def test_a_link_opens_its_target_each_time_and_on_loading(page):
    page.goto(f"{page.url}#n1")
    page.reload()
    for _ in range(2):
        page.click("#n1 > blockquote a")
        page.wait_for_selector(".said:target:visible")
        page.click(".session > [open] > summary")
    dead = "[...document.links].filter((link) => !document.querySelector(link.hash)).length"
    assert page.evaluate(dead) == 0


def test_a_compaction_marks_what_its_summary_lacks_or_says_that_it_cannot_know(page):
    lost = " ".join(page.locator(".scroll mark.lost").all_text_contents())
    assert "Pelican" in lost
    assert "whole cents" not in lost
    assert page.locator(".compaction", has_text="what it kept is not known").count() == 1


def test_dreams_revisions_and_the_log_say_what_a_user_needs(page):
    items = page.locator("#dream .item", has_text="repair").all_text_contents()
    assert sum("moorline dream approve" in item for item in items) == len(items) - 1
    assert sum("outdated" in item for item in items) == 1
    assert page.locator("#n1 .revision blockquote").count() == 1
    assert page.locator("#n1 .revision del").all_text_contents() == ["-First wording"]
    assert page.locator(".logged", has_text="inject").locator("a").count() >= 1


def test_only_our_own_page_is_overwritten_and_a_dash_is_standard_output(world):
    readme = world.write("README.md", "Mine")
    assert "is not a page of moorline's" in world.run("view", "-o", readme, status=1).stderr
    assert readme.read_text() == "Mine"
    world.run("view", "-o", "page.html")
    world.run("view", "-o", "page.html")
    assert world.run("view", "-o", "-").stdout.lstrip().startswith("<!doctype html>")
    assert not (world.project / "-").exists()
