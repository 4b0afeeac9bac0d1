"""This module drafts the wiki's topic pages.

Each has one writer, which sees only its topic; a second pass repairs links and writes the index.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from moorline.curate.dream.proposals import Proposal, ProposedChange
from moorline.files import template
from moorline.recall import links
from moorline.recall.sources import Chat, Sources
from moorline.records import Note
from moorline.text import terms
from moorline.text.budget import clip, counted, fingerprint, fitting, one_line, size, when

PREFIX, INDEX = "wiki/", "wiki/index"
_PAGE_BYTES = 6_000
_INDEX_LINE_BYTES = 80


def _topics(notes: list[Note]) -> dict[str, list[Note]]:
    """Groups notes by a topic key's family if it has company, else by the commonest word of the
    title, else by type.
    """

    def keys(note: Note) -> list[str]:
        words = re.findall(r"[^\W\d_]{4,}", note.title.lower())
        return [
            word
            for word in dict.fromkeys(words)
            if word not in terms.STOP_WORDS and word not in ("always", "never")
        ]

    families = Counter(note.topic_key.partition("/")[0] for note in notes if "/" in note.topic_key)
    uses = Counter(terms.stem(word) for note in notes for word in keys(note))
    spelling = {terms.stem(word): word for note in reversed(notes) for word in keys(note)}
    first: dict[str, list[Note]] = defaultdict(list)
    for note in notes:
        family = note.topic_key.partition("/")[0] if "/" in note.topic_key else ""
        word = spelling.get(max(map(terms.stem, keys(note)), key=uses.__getitem__, default=""), "")
        first[family if families[family] > 1 else word].append(note)
    topics: dict[str, list[Note]] = defaultdict(list)
    for topic, members in first.items():
        for note in members:
            name = re.sub(r"\W+", "-", topic if topic and len(members) > 1 else note.type)[:40]
            topics["indexes" if PREFIX + name == INDEX else name].append(note)
    return {topic: members for topic, members in topics.items() if len(members) > 1}


def _entry(note: Note) -> str:
    cited = "".join(f" [[{item.pointer}]]" for item in note.evidence[:2] if item.pointer)
    title = "" if note.title == note.content else f"{clip(note.title, 160)}: "
    return f"- [[{note.pointer}]] {title}{clip(one_line(note.content), 300)}{cited}"


def _page(
    topic: str, notes: list[Note], basis: str, model: Chat | None, dropped: Counter[str]
) -> Note:
    entries = fitting(map(_entry, notes), _PAGE_BYTES - 1_400)
    body = "\n".join(
        [
            *entries,
            *when(
                len(notes) > len(entries),
                f"- and {counted(len(notes) - len(entries), 'more note')}",
            ),
        ]
    )
    if model:
        prose = clip(one_line(model(template("prompts/page.md"), body)), 1_200)
        if links.targets(prose) and set(links.targets(prose)) <= set(links.targets(body)):
            body = f"{prose}\n\n{body}"
        else:
            dropped["page summary without sound links"] += 1
    quotes = tuple(
        item for note in notes for item in note.evidence if item.pointer and size(item.quote) < 500
    )[:1]
    return Note(
        f"Topic: {topic}",
        body,
        "page",
        topic_key=PREFIX + topic,
        evidence=quotes,
        stale_when=basis,
        author="dream",
    )


def _proposal(old: Note | None, page: Note, reason: str) -> Proposal:
    after = (
        old._replace(content=page.content, evidence=page.evidence, stale_when=page.stale_when)
        if old
        else page
    )
    return Proposal("page", reason, (ProposedChange(old, after),), next(iter(page.evidence), None))


def pages(
    sources: Sources, notes: list[Note], budget: int, model: Chat | None, dropped: Counter[str]
) -> Iterator[Proposal]:
    """`notes` are those that the rest of the dream leaves as they are.

    The largest topics get the budget.
    """
    existing = {
        note.topic_key: note
        for note in sources.notes.all()
        if note.type == "page" and note.topic_key.startswith(PREFIX)
    }
    listed = []
    for topic, members in sorted(_topics(notes).items(), key=lambda item: (-len(item[1]), item[0])):
        old = existing.get(PREFIX + topic)
        basis = (
            "its notes change "
            f"({fingerprint(repr([(_entry(note), note.updated) for note in members]))})"
        )
        # A page that was edited is left alone.
        current = old and (old.stale_when == basis or old.author != "dream")
        page = old if old and current else _page(topic, members, basis, model, dropped)
        if size(page.content) + _INDEX_LINE_BYTES > budget:
            dropped["over the wiki's budget"] += 1
            continue
        budget -= size(page.content) + _INDEX_LINE_BYTES
        existing.pop(PREFIX + topic, None)
        listed.append(
            f"- [[{old.pointer if old else PREFIX + topic}]] "
            f"{topic}: {counted(len(members), 'note')}"
        )
        page = page._replace(
            content=links.rewritten(
                page.content, lambda p: links.current(sources.notes, sources.archive, p)
            )
        )
        if not old or (page.content, page.stale_when) != (old.content, old.stale_when):
            yield _proposal(old, page, f"The page on {topic}")
    index = existing.pop(INDEX, None)
    content = "\n".join(fitting(listed, _PAGE_BYTES))
    if listed and (not index or index.content != content):
        yield _proposal(
            index,
            Note("Wiki index", content, "page", topic_key=INDEX, author="dream"),
            "The index page",
        )
    for page in [*existing.values(), *([index] if index and not listed else [])]:
        if page.author == "dream":
            yield Proposal(
                "page",
                f"{page.pointer} has no topic left",
                (ProposedChange(page, page._replace(status="retracted")),),
            )
