"""This module explains a name. It tries the cheapest look-up first, and stops at an answer."""

import os
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice, takewhile
from typing import TYPE_CHECKING

from moorline.errors import ModelError
from moorline.files import template
from moorline.pointer import event_ids
from moorline.recall.search import search
from moorline.recall.sources import Chat, Sources, event_hit, note_hit
from moorline.records import Event, Filters, Hit, Note, Resolution
from moorline.text import changes, names, purpose, spelling, terms
from moorline.text.budget import clip, one_line, when

if TYPE_CHECKING:
    from moorline.recall.names.project_files import ProjectFiles

EXCERPT_BYTES = 600
_HITS = 3
_REWORDINGS = 2
_COMMENT_CHARS = 1_500
_COMMENT_LINE = r"[\s+]*(?://|#|/?\*|@\w|--)"
_NOTES_READ = 20
_FILE_CHARS = 20_000
_ESCAPES = {"n": "\n", "t": "\t", '"': '"'}


def excerpt_on(name: str, text: str, limit: int = EXCERPT_BYTES) -> str:
    """Returns the part of `text` that defines `name`, or explains it, or else first mentions it."""
    text = _unescaped(text)
    if definition := _definition_of(name, text):
        line = text.rfind("\n", 0, definition.position) + 1
        near_line_start = definition.position - line < limit // 6
        start = line if near_line_start else definition.position
        comment = clip(_comment_above(text, line), limit // 2)
        return clip(one_line(f"{comment} {_unnumbered(text[start : start + limit * 4])}"), limit)
    position = names.explains(name, text)
    if position < 0:
        position = max(names.position_of(name, text), 0)
    return terms.around(text, position, limit)


def _definition_of(name: str, text: str) -> names.Definition | None:
    """Returns the strongest definition, and of equals the last."""
    found = [definition for definition in names.definitions(text) if definition.name == name]
    return max(found, key=lambda one: (one.strength, one.position), default=None)


def _comment_above(text: str, line: int) -> str:
    above = _unnumbered(text[max(line - _COMMENT_CHARS, 0) : line]).splitlines()
    if line > _COMMENT_CHARS:
        above = above[1:]  # it was cut in two
    comment = list(takewhile(lambda row: re.match(_COMMENT_LINE, row), reversed(above)))
    return one_line(" ".join(reversed(comment)))


def _unnumbered(text: str) -> str:
    return re.sub(r"(?m)^ *\d+[\t→]", "", text)


class Resolver:
    def __init__(self, sources: Sources, model: Chat | None = None) -> None:
        self._sources, self._model, self._index = sources, model, sources.archive.lookup

    def resolve(self, name: str) -> Resolution:
        plain = name.strip().strip("`'\"").removesuffix("()")
        tried = []
        for step, look_up in self._ladder(plain):
            hits = look_up()
            tried.append(self._worded(step))
            if hits:
                hits = [hit._replace(rung=step.split()[0]) for hit in hits]
                return Resolution(
                    name, tuple(self._dated(plain, hit) for hit in hits), tuple(tried)
                )
        return Resolution(name, (), tuple(tried))

    def _dated(self, name: str, hit: Hit) -> Hit:
        """Returns the hit with a flag, if its code has since been changed or removed."""
        from moorline.recall import code_changes  # a hook only calls `indexed`

        flag = ""
        for event in self._sources.archive.events(event_ids([hit.pointer])):
            symbol = name.replace("::", ".").rpartition(".")[2]
            if names.is_file(name) or not _definition_of(symbol, event.text):
                flag = code_changes.of_code(self._sources, event, hit.text)
            elif event.paths and event.action != "search":
                flag = code_changes.of_code(self._sources, event, hit.text, symbol)
            else:
                flag = code_changes.of_name(self._sources, event, symbol)
        return hit._replace(flags=(*hit.flags, *when(flag, flag)))

    def _worded(self, step: str) -> str:
        if step == "files" and not self._files.complete:
            return f"files (only the first {len(self._files.texts):,})"
        return f"{step} (incomplete)" if step == "history" and self._sources.gap else step

    def _ladder(self, name: str) -> Iterator[tuple[str, Callable[[], list[Hit]]]]:
        yield "index", lambda: self.indexed(name)
        yield "files", lambda: self._in_files(name)
        yield "history", lambda: self._mentioned(name)
        if variants := self._variants(name):
            yield f"spelling {', '.join(variants)}", lambda: self._respelled(variants)
        if len(pieces := [piece for piece in terms.parts(name) if len(piece) > 1]) > 1:
            yield f"pieces {', '.join(pieces)}", lambda: self._with_all(pieces)
        failed: list[str] = []
        for _ in range(_REWORDINGS if self._model else 0):
            try:
                wording = self._reworded(name, failed)
            except ModelError as error:
                yield f"rewording (not tried: {error.cause})", list
                return
            failed.append(wording)
            yield (
                f"rewording {wording!r}",
                lambda: self._with_all([term.text for term in terms.parse(failed[-1])]),
            )

    def indexed(self, name: str) -> list[Hit]:
        """Returns notes about the name, the events that best explain it, then other notes."""
        about: list[Hit] = []
        mentioning: list[Hit] = []
        for note in self._notes_with(name):
            text = note.title if note.title == note.content else f"{note.title}: {note.content}"
            if names.position_of(name, text) < 0:
                continue
            hit = note_hit(self._sources.flagged(note), excerpt_on(name, text))
            is_about = name in note.title or names.explains(name, text) >= 0
            corrects = changes.turns_against(text, name, is_sure=True)
            if note.type != "page" and (is_about or corrects):
                about.append(hit)
            else:
                mentioning.append(hit)
        return [*about[: _HITS - 1], *self._explaining(name), *mentioning][:_HITS]

    def _notes_with(self, name: str) -> Iterator[Note]:
        sources, phrase = self._sources, terms.phrase(name)
        if phrase:
            for store in (sources.notes, sources.personal, *sources.granted):
                newest = store.matching(phrase)[::-1][:_NOTES_READ]
                yield from filter(None, map(store.get, newest))

    def _explaining(self, name: str) -> list[Hit]:
        is_path = "/" in name and " " not in name
        key = name.rpartition("/")[2] if is_path else name
        rows = self._index.explaining(key, 50 if is_path else _HITS * 3)
        if not rows and not names.is_file(name) and not is_path:  # Ledger.apply, ledger::apply
            key = name.replace("::", ".").rpartition(".")[2]
            rows = self._index.explaining(key, _HITS * 3) if names.is_symbol(key) else []
        events = self._sources.archive.events(id for id, _ in rows)
        if is_path:
            events = [
                e
                for e in events
                if any(f"/{path}".endswith(f"/{name.lstrip('./')}") for path in e.paths)
            ]
        hits: dict[str, Hit] = {}
        for event in sorted(events, key=lambda event: (event.rewound, _is_fragment(event, key))):
            if len(hits) == _HITS or (hits and _is_fragment(event, key)):
                break
            text = _about_file(event) if _is_of_file(event, key) else excerpt_on(key, event.text)
            hits.setdefault(text, event_hit(event, text))
        return list(hits.values())

    @cached_property
    def _files(self) -> "ProjectFiles":
        from moorline.recall.names.project_files import ProjectFiles

        return ProjectFiles(self._sources.folder, self._sources.excludes)

    def _in_files(self, name: str) -> list[Hit]:
        found = (self._in_file(name, path, raw) for path, raw in self._files.texts.items())
        return list(islice(filter(None, found), _HITS))

    def _in_file(self, name: str, path: str, raw: str) -> Hit | None:
        is_its_label = names.is_label(name) and f"/{name}." in f"/{path}"
        if f"/{path}".endswith(f"/{name}") or is_its_label:
            line = 1
            excerpt = clip(one_line(self._sources.clean(raw)[:4_000]), EXCERPT_BYTES)
        elif name in raw and _definition_of(name, raw):
            text = self._sources.clean(raw)
            if not (definition := _definition_of(name, text)):
                return None
            line = text.count("\n", 0, definition.position) + 1
            excerpt = excerpt_on(name, text)
        else:
            return None
        path = self._sources.clean(os.fsencode(path).decode(errors="replace"))
        return Hit(f"{path}:{line}", "file", excerpt, paths=(path,))

    def _mentioned(self, name: str) -> list[Hit]:
        hits = search(self._sources, '"' + name.replace('"', " ") + '"', 20, Filters())
        ids = event_ids(hit.pointer for hit in hits)
        events = [
            e
            for e in self._sources.archive.events(ids)
            if names.position_of(name.lower(), e.text.lower()) >= 0
        ]
        events.sort(
            key=lambda event: (
                event.rewound,
                event.kind == "result" or names.explains(name, event.text) < 0,
            )
        )
        return [event_hit(event, excerpt_on(name, event.text)) for event in events[:_HITS]]

    def _variants(self, name: str) -> list[str]:
        """Returns the name in other case styles and number, and indexed names spelled like it."""
        pieces = terms.parts(name)
        if not pieces or " " in name or not name.isascii():
            return []
        pascal = "".join(map(str.capitalize, pieces))
        styles = [
            "_".join(pieces),
            "_".join(pieces).upper(),
            pascal,
            pieces[0] + pascal[len(pieces[0]) :],
        ]
        number = name[:-1] if name.endswith("s") else f"{name}s"
        close = spelling.closest(name, self._index.names_like(name, 5_000))
        wanted = close if names.is_file(name) else [*styles, "-".join(pieces), number, *close]
        return [variant for variant in dict.fromkeys(wanted) if variant != name]

    def _respelled(self, variants: list[str]) -> list[Hit]:
        for look_up in (self.indexed, self._mentioned):
            for variant in variants:
                if hits := look_up(variant):
                    return [hit._replace(flags=(*hit.flags, f"spelled {variant}")) for hit in hits]
        return []

    def _with_all(self, words: list[str]) -> list[Hit]:
        """Returns hits whose very excerpt holds every word.

        Anything looser would turn each miss into a guess.
        """
        hits = search(self._sources, " ".join(words), 20, Filters()) if words else []
        return [
            hit for hit in hits if all(terms.stem(word) in terms.folded(hit.text) for word in words)
        ][:_HITS]

    def _reworded(self, name: str, failed: list[str]) -> str:
        assert self._model
        prompt = f"Name: {name}" + "".join(
            f"\nThis query found nothing either: {query}" for query in failed
        )
        return clip(
            one_line(self._model(template("prompts/reword.md"), prompt).strip().partition("\n")[0]),
            120,
        ).replace('"', "")


def _is_of_file(event: Event, name: str) -> bool:
    return any(path.endswith(name) for path in event.paths)


def _is_fragment(event: Event, name: str) -> bool:
    """An edit, or a read from the middle of a file, says little of what the file is for."""
    if not _is_of_file(event, name):
        return False
    first_line = re.match(r" *(\d+)[\t→]", event.text)
    return event.action == "edit" or (first_line is not None and first_line[1] != "1")


def _about_file(event: Event) -> str:
    code = _unnumbered(event.text[:_FILE_CHARS])
    is_source = not event.paths[0].endswith((".md", ".txt", ".rst"))
    is_whole = not _is_fragment(event, event.paths[0])
    about = purpose.of(code, from_its_start=is_whole) if is_source else ""
    if len(code) <= EXCERPT_BYTES or not about:
        about = code[: EXCERPT_BYTES * 4]
    return clip(one_line(about), EXCERPT_BYTES)


def _unescaped(text: str) -> str:
    """Restores code that a tool printed inside a JSON string."""
    if text.count("\\n") < 3 * (text.count("\n") + 1):
        return text
    return re.sub(r'\\+([nt"])', lambda escape: _ESCAPES[escape[1]], text)
