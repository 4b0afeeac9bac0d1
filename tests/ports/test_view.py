"""The page in a real Chromium, driven by keyboard."""

import re
import shlex
import shutil
from datetime import UTC, datetime

import pytest
from playwright.sync_api import sync_playwright

from moorline.operations.view import open_view
from moorline.ports import view
from tests.support import shop_api
from tests.support.needs import require
from tests.support.transcripts import Claude, Codex
from tests.support.world import World

HOSTILE = (
    "</pre></script><img src=x "
    'onerror="document.title=1"><script>document.title=1</script>[[n1"><b '
    "id=owned>]]"
)


BIRDS = ["heron", "ibis", "avocet", "curlew", "dunlin", "egret", "fulmar", "gannet", "jay"]
LONG_SESSION = "feedc0de-0000-4000-8000-00000000cafe"
DAY = 86_400


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    require(
        chromium := shutil.which("chromium") or shutil.which("chromium-browser"),
        "chromium is not installed",
    )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium,
            args=[
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-quic",
            ],
            env={"HOME": str(tmp_path_factory.mktemp("browser")), "PATH": "/usr/bin:/bin"},
        )


@pytest.fixture
def visit(browser):
    """Opens a file in a new tab, which must request nothing else and raise no error."""
    tab, visited, errors = browser.new_page(), [], []
    tab.requested = []
    tab.on("request", lambda request: tab.requested.append(request.url))
    tab.on("pageerror", lambda error: errors.append(error))
    tab.set_default_timeout(10_000)

    def opened(path):
        visited.append(path.as_uri())
        tab.goto(path.as_uri())
        return tab

    yield opened
    tab.close()
    assert ({url.partition("#")[0] for url in tab.requested}, errors) == (set(visited), [])


def written(world):
    with world.open() as memory:
        return world.write("page.html", view.page(open_view(memory, lambda *_: None)))


@pytest.fixture(scope="module")
def page_of_notes(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("notes"))
    session = Claude(world)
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
    return world.home / "page.html"


@pytest.fixture(scope="module")
def page_of_history(tmp_path_factory):
    """It has the sample shop, a session of ten compactions, and a busy one of three days."""
    world = World(tmp_path_factory.mktemp("history"))
    shop_api.write_history(world)
    compacted = Claude(world)
    for bird in BIRDS:
        compacted.user(f"Never rename the {bird} table.\n\nAmounts are whole cents.")
        compacted.agent("Understood.").compact("Amounts are whole cents. Understood.")
    compacted.run("ls", "ledger.py").compact("Files were listed.").save()

    start = datetime(2026, 4, 10, 12, tzinfo=UTC).timestamp()
    busy = Claude(world, id=LONG_SESSION, start=start).user("Rework the invoices")
    for number in range(12):
        busy.create(f"invoices/part{number}.py", "pass").agent(f"Quokka number {number} is in.")
    busy.create(f"{HOSTILE}.py", "pass")
    busy.run("git commit -m 'Split the totals'", "[main 4be1a90] Split the totals")
    busy.agent("A line of padding.\n" * 300 + "The marmot\nsleeps here.\n" + "More.\n" * 100)
    busy.subagent("a1").user(f"Survey the tax code {HOSTILE}").agent("Surveyed.").save()
    busy._start += 2 * DAY
    busy.user("Here sleeps the other marmot").agent("Noted.").save()
    return written(world)


@pytest.fixture
def page(visit, page_of_notes):
    return visit(page_of_notes)


@pytest.fixture
def history(visit, page_of_history):
    return visit(page_of_history)


def words(locator):
    return [" ".join(text.split()) for text in locator.all_text_contents()]


def pasted(world, command, **options):
    return world.run(*shlex.split(command)[1:], **options)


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
    assert page.locator("#sessions .item:visible").count() == 1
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
    lost = " ".join(page.locator(".pane.restored, .pane.lost").all_text_contents())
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


def test_each_of_ten_compactions_shows_what_was_left_out_and_restored(history):
    history.locator(".session:has(.compaction) > details > summary").click()
    compactions = history.locator(".compaction").all()
    # No prompt came before the tenth, so it is compared with the request still in hand.
    for compaction, bird in zip(compactions, [*BIRDS, BIRDS[-1]], strict=True):
        restored = words(compaction.locator(".pane.restored .thought:visible"))
        assert f"Never rename the {bird} table." in " ".join(restored)
        assert f"Never rename the {bird} table." in compaction.locator(".card").text_content()
    assert "whole cents" not in compactions[0].locator(".pane.restored").text_content()
    assert words(history.locator(".about p:has(.meter)"))[0] == (
        "Compaction 1 The summary lacks 1 of 3 thoughts, and the card restores 1."
    )
    clipped = "panes => panes.filter((pane) => pane.scrollHeight > pane.clientHeight).length"
    assert history.locator(".pane:visible").evaluate_all(clipped) == 0


def test_what_the_card_has_no_room_for_is_not_called_restored(world, session, visit):
    for number in range(150):
        session.user(f"Give table t{number}a the column c{number}b and then the index i{number}c.")
    session.compact().save()
    Claude(world).compact("It starts with a summary.").user("Go on").save()
    page = visit(written(world))
    card = page.text_content(".card")
    restored, lost = (
        words(page.locator(f".pane.{fate} .thought")) for fate in ("restored", "lost")
    )
    assert {thought in card for thought in restored} == {True}
    assert {thought in card for thought in lost} == {False}
    assert page.locator(".compaction", has_text="no message from before it").count() == 1


def test_commits_and_files_are_listed_dated_linked_and_found(history):
    assert history.locator("[data-label='Edited file']").count() == 13
    assert history.locator("img, #owned").count() == 0
    for typed, step in (("4be1a90", "git commit"), ("invoices/part0.py", "part0.py")):
        history.fill("#filter", typed)
        history.click(".matches a")
        assert history.text_content(".change:target:visible time").startswith("2026-04-1")
        history.click(".change:target a")
        assert step in history.text_content(".steps p:target:visible")


def test_the_filter_takes_an_id_a_day_within_a_session_and_a_phrase(history):
    for typed, matches in (
        (LONG_SESSION, 0),
        ("2026-04-11", 0),
        ("marmot sleeps", 2),
        ('"marmot sleeps"', 1),
        ("“other marmot” here", 1),
        ("marmot 04-12", 1),
    ):
        history.fill("#filter", typed)
        assert words(history.locator(".session:visible summary > b")) == ["Rework the invoices"]
        assert history.locator(".matches a").count() == matches, typed
    for typed in ("2026-04-14", '"sleeps marmot"'):
        history.fill("#filter", typed)
        assert history.text_content("#count") == "0 found"


def test_more_matches_open_and_back_returns_to_them(history):
    history.set_viewport_size({"width": 800, "height": 400})
    history.fill("#filter", "quokka")
    history.get_by_role("button", name="and 7 more").click()
    last = history.locator(".matches a").last
    last.scroll_into_view_if_needed()
    place = last.bounding_box()
    for _ in range(2):
        last.click()
        history.wait_for_selector(".said:target:visible")
        history.go_back()
        last.wait_for()
        assert (history.locator(".matches a:visible").count(), last.bounding_box()) == (12, place)


def test_a_match_deep_in_a_message_is_on_screen_under_its_sessions_name(history):
    history.fill("#filter", '"marmot sleeps"')
    history.click(".matches a")
    history.wait_for_selector(".said:target:visible")
    match = history.evaluate("[...CSS.highlights.get('found')][0].getBoundingClientRect().toJSON()")
    name = history.locator(".session > [open] > summary").bounding_box()
    assert 0 < name["y"] < name["y"] + name["height"] <= match["top"]
    assert match["bottom"] <= history.viewport_size["height"]


def test_subagents_and_emptied_sections_say_so(history):
    assert "1 subagent, whose conversations are not on" in history.text_content(".subagents")
    assert "Survey the tax code" in history.text_content(".subagents p")
    history.fill("#filter", "quokka")
    assert history.locator("#brief .unmatched").is_visible()
    assert history.locator("#sessions .unmatched").is_hidden()
    history.keyboard.press("Escape")
    assert history.locator(".unmatched:visible").count() == 0


def test_a_line_of_the_brief_leads_to_the_sessions_behind_it(history):
    line = history.locator("#brief .item:has(.gist:has-text('staging'))")
    line.locator("summary").click()
    behind = line.locator("a[href^='#session-']")
    assert [title[:11] for title in words(behind)] == ["Add coupon ", "Add partial"]
    behind.first.click()
    assert "Coupon codes work" in history.text_content(".session > :target[open]")


def test_the_commands_on_the_page_do_what_it_says(world, visit):
    shop_api.write_history(world)
    session = Claude(world).user("Look around").save()
    session.subagent("a1").user("Survey the tax code").agent("It has nine rates.").save()
    with world.open() as memory:
        memory.notes.save("Walrus", "Old", expires="2020-01-01")
    page = visit(written(world))
    assert "nine rates" in pasted(world, page.text_content(".subagents .command")).stdout
    for item, purpose in (
        ("#brief .item:has(.gist:has-text('staging'))", "Keep it"),
        ("#brief .item:has(.gist:has-text('in a VM'))", "Never show"),
        ("#open .item:has-text('HTML template')", "Dismiss"),
        ("#n1", "still holds"),
    ):
        pasted(world, page.text_content(f"{item} span:has-text('{purpose}') > .command"))
    page = visit(written(world))
    assert not re.search("staging|in a VM", " ".join(words(page.locator("#brief .gist"))))
    assert "HTML template" not in page.text_content("#open")
    assert "staging" in page.text_content("#notes")
    assert page.locator("#n1 .warning, #n1 .command").count() == 0


def test_an_old_pages_approval_is_refused_and_a_wiki_page_shows_no_hash(scripted, visit):
    with scripted.open() as memory:
        memory.notes.save("Refund ledger", "Rows are appended")
        memory.notes.save("Refund emails", "Sent at night")
        memory.dreams.draft()
        old = visit(written(scripted)).locator("#dream .command").first.text_content()
        memory.dreams.draft()
        assert "not the one that you named" in pasted(scripted, old, status=1).stderr
        assert len(memory.notes.list()) == 2
    new = visit(written(scripted)).locator("#dream .command").first.text_content()
    assert new.removesuffix(" 1") in scripted.run("dream", "show").stdout
    assert pasted(scripted, new).stdout == "Wrote n3.\n"
    assert "Stale when its notes change." in visit(written(scripted)).text_content("#wiki")


def test_an_empty_project_says_how_to_begin_and_a_brief_that_is_off_says_so(world, visit):
    world.policy("brief = false\n")
    page = visit(written(world))
    assert "moorline install" in page.inner_text("main")
    assert "turned off" in page.inner_text("#brief")


def test_only_our_own_page_is_overwritten_and_a_dash_is_standard_output(world):
    readme = world.write("README.md", "Mine")
    assert "is not a page of moorline's" in world.run("view", "-o", readme, status=1).stderr
    assert readme.read_text() == "Mine"
    world.run("view", "-o", "page.html")
    world.run("view", "-o", "page.html")
    assert world.run("view", "-o", "-").stdout.lstrip().startswith("<!doctype html>")
    assert not (world.project / "-").exists()
