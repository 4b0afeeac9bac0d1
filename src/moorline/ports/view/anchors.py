"""This module turns pointers into links to their places on the page."""

import re

from markupsafe import Markup, escape

from moorline.operations.view import View
from moorline.pointer import LOCAL_POINTER, POINTER_IN_PROSE

_BRACKETED = rf"\[\[({LOCAL_POINTER})\]\]"


class Anchors:
    def __init__(self, view: View) -> None:
        entries = [entry for session in view.sessions for entry in session.entries]
        self._places = {entry.result: entry.pointer for entry in entries if entry.result}
        for held in (entries, view.notes, view.cited):
            self._places.update({item.pointer: item.pointer for item in held})
        self._claimed: set[str] = set()
        self._sessions = {shown.summary.short_id for shown in view.sessions}

    def id(self, pointer: str) -> Markup:
        """Returns the attribute the first time only, since a fork shares its parent's start."""
        if pointer in self._claimed:
            return Markup()
        self._claimed.add(pointer)
        return Markup(' id="{}"').format(pointer)

    def link(self, pointer: str) -> Markup:
        if pointer in self._places:
            return Markup('<a href="#{}">{}</a>').format(self._places[pointer], pointer)
        absent = '<span title="Not on this page. Try: moorline read {0}">{0}</span>'
        return Markup(absent).format(pointer)

    def session(self, short_id: str, label: str) -> Markup:
        if short_id in self._sessions:
            return Markup('<a href="#session-{}">{}</a>').format(short_id, label)
        return escape(label)

    def in_note(self, content: str) -> Markup:
        return self._linked(_BRACKETED, content)

    def in_our_words(self, text: object) -> Markup:
        return self._linked(POINTER_IN_PROSE, str(text))

    def _linked(self, pattern: str, text: str) -> Markup:
        pieces = re.split(pattern, text)  # every second one is a pointer
        return Markup().join(
            self.link(piece) if place % 2 else escape(piece) for place, piece in enumerate(pieces)
        )
