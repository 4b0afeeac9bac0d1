"""The page in a real Chromium, driven by keyboard."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.support.needs import require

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
    session.user(f"Add refunds {HOSTILE}").create("ledger.py", "class RefundLedger: ...").compact(
        f"A thin summary {HOSTILE}"
    ).save()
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
    world.run("dream")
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
