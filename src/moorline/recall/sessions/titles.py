"""This module gives a session its title."""

import re
from collections.abc import Iterable, Iterator

from moorline.recall.sessions.endings import prose
from moorline.records import Event, Hit, Session
from moorline.store.views import ArchiveView
from moorline.text.budget import clip, one_line, size

_TITLE_BYTES = 80
_WIDE_TITLE_BYTES = 140  # outside ASCII, a letter takes two or three
_EVENTS_READ = 6  # what comes later is seldom what the session was begun for
_OPENING_CHARS = 600  # of a message; a paste follows its request
_INFORMATIVE_WORDS = 2  # besides the plain ones
_REQUEST_WORDS = 5  # in a sentence as long as "can you review the changes", one is enough
_CHORE_WORDS = 4  # besides the plain ones, as in "please commit the lint fixes"
_INFORMATIVE_BYTES = 20  # in a script that sets no spaces between words
_HOST_ERRORS = ("api error", "invalid api key", "credit balance is too low", "prompt is too long")
_FILLERS = frozenset("ok okay so and now right alright hi hey hello then".split())
# A message that opens with one of these answers the agent, and says little by itself.
_ANSWERS = frozenset("yes yeah yep nope thats that's option thanks".split())
# Words that any session could hold: courtesy, going on, and the chores of git.
_PLAIN = _FILLERS | frozenset(
    """a again ahead all an are back branch can changes clear commit continue could create did do
    exit first for from get go going good great had have help here how i in is it its keep latest
    let's lets like look looks main master me merge my next no of on one open our please pr
    proceed pull push quick question rebase resume seems sounds take that the there these this to
    try up us we what with work you""".split()
)
# As in "can you switch to the phase 12 branch", which names a place and no task.
_CHANGE_OF_BRANCH = (
    r"(?:\S+ ){0,3}(?:(?:switch|change|go|move)(?: back| over)? to|check ?out) "
    r"(?:(?:\S+ ){0,4}(?:branch|worktree)(?: \S+)?|(?:feat|feature|fix)/\S+)(?: please)?"
)


def title(archive: ArchiveView, session: Session) -> str:
    """Returns the host's title, or else the first request or plan that names a subject."""
    subject = _subject(archive, session)
    is_wide = size(subject) > 1.5 * len(subject)
    return clip(subject, _WIDE_TITLE_BYTES if is_wide else _TITLE_BYTES)


def _subject(archive: ArchiveView, session: Session) -> str:
    named = [fact.value for fact in archive.facts(session.id) if fact.name == "title"]
    for name in reversed(named):
        if not _is_noise(name):
            return name
    requests = archive.events(archive.lookup.first_requests(session.id, _EVENTS_READ))
    if subject := next(_subjects(requests), ""):
        return subject
    # The user only pointed, with a URL or a number from a menu. The agent's reply says at what.
    ids = archive.outline(session.id).of_kind("plan", "message").by("agent").ids()
    if requests:
        ids = [id for id in ids if id > requests[0].id]
    replies = archive.events(ids[:_EVENTS_READ])
    openings = (one_line(event.text[:_OPENING_CHARS]) for event in requests + replies)
    return next(_subjects(replies), "") or next(openings, "")


def _subjects(events: Iterable[Event]) -> Iterator[str]:
    """Yields each plan's heading, and each message from its first informative sentence."""
    for event in events:
        text = event.text[:_OPENING_CHARS].strip()
        if event.kind == "plan":
            yield _heading(text)
        elif not text.lower().startswith(_HOST_ERRORS):
            said = [_without_fillers(one) for one in prose(text)]
            for place, sentence in enumerate(said):
                if _is_informative(sentence):
                    yield _with_short_urls(_filled(sentence, said[place + 1 :]))
                    break


def _heading(plan: str) -> str:
    """Returns the first line that is more than a label such as "Plan" or "Context"."""
    for line in plan.splitlines():
        heading = one_line(line).strip("#*- ").removeprefix("Plan: ")
        if heading.lower().rstrip(":") not in ("", "plan", "implementation plan", "context"):
            return heading
    return one_line(plan)


def _filled(first: str, later: list[str]) -> str:
    """A sentence that leads in, or takes under a third of a title, is followed by the next."""
    if first.endswith(":") or size(first) < _TITLE_BYTES // 3:
        return " ".join([first, *later[:1]])
    return first


def _with_short_urls(text: str) -> str:
    """The end of a URL, such as "pull/65", says most, and leaves room for the request."""
    words = []
    for word in text.split():
        if word.startswith(("https://", "http://")):
            word = "/".join(word.partition("://")[2].rstrip("/").split("/")[-2:])
        words.append(word)
    return " ".join(words)


def _without_fillers(sentence: str) -> str:
    words = sentence.lstrip("# ").split()
    while words and words[0].lower().rstrip(",.!") in _FILLERS:
        del words[0]
    return " ".join(words)


def _words(text: str) -> list[str]:
    """Returns the words in lower case, without punctuation around them, and without URLs."""
    words = (word.strip(".,:;!?()<>\"'`*-") for word in text.lower().split())
    return [word for word in words if word and not (word.isascii() and "://" in word)]


def _is_noise(text: str) -> bool:
    """Tells whether the text is only a URL, an error of the host's, or a change of branch."""
    said = " ".join(_words(text))
    if not said or said.startswith(_HOST_ERRORS):
        return True
    may_name_a_branch = any(sign in said for sign in ("branch", "worktree", "/"))
    return may_name_a_branch and re.fullmatch(_CHANGE_OF_BRANCH, said) is not None


def _is_informative(sentence: str) -> bool:
    if _is_noise(sentence):
        return False
    words = _words(sentence)
    if words[0] in _ANSWERS or (words[0].isdecimal() and len(words[0]) == 1):  # picks from a menu
        return False
    own = [word for word in words if word not in _PLAIN]
    verb = next((word for word in words if word not in ("please", "can", "you")), "")
    if verb in ("commit", "push") and len(own) < _CHORE_WORDS:
        return False
    if own and len(words) >= _REQUEST_WORDS:
        return True
    is_unspaced = any(not word.isascii() and size(word) >= _INFORMATIVE_BYTES for word in own)
    return len(own) >= _INFORMATIVE_WORDS or is_unspaced


def added(archive: ArchiveView, hits: list[Hit]) -> list[Hit]:
    """Returns `hits` with their sessions' titles. A subagent's hit gets its parent's."""
    named: dict[tuple[str, str], tuple[str, str]] = {}
    for host, name in {(hit.host, hit.session) for hit in hits if hit.session}:
        session = archive.session(host, name)
        if session and session.parent:
            session = archive.session(host, session.parent) or session
        if session:
            named[host, name] = archive.short_name(session), title(archive, session)
    with_names = []
    for hit in hits:
        short, heading = named.get((hit.host, hit.session), ("", ""))
        with_names.append(hit._replace(short_session=short, session_title=heading))
    return with_names
