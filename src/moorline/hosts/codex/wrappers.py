"""This module finds the request in what Codex's app and editor extensions wrap around it.

A wrapper is sections of context, and then a heading such as `## My request:`. Only what is known
to be the host's is dropped, since the user types into some sections, such as review comments.
"""

import html
import re

# As in `<in-app-browser-context source="ambient-ui-state">…</in-app-browser-context>`.
_AMBIENT = (
    r'<(?=in[-_]app|[\w-]+ [^<>\n]*source="ambient)(?P<tag>[\w-]+)[^<>\n]*+>'
    r"(?s:(?!<(?P=tag)).)*?</(?P=tag)>"
)
_REQUEST = r"(?:^|(?<=>)) ?#{1,3} My request\b[^\n:]{0,40}:"
_SECTION = r"(?:#{1,2} [^\n]{1,80}:[ \t\r]*$|<[\w-]+[^<>\n]*>)"
_HEADING = r"(?m)^(# [^\n]{1,80}:)[ \t\r]*$"
_EDITOR_STATE = r"(?i)# (?:context from my|in.app browser)"
_FILES = r"(?i)# \w+ \w+ by the user"
_COMMENTS = r"(?i)# [\w ]*comments:"
_QUOTED = r"(?i)#+ (?:selected|referenced|failing)\b|<"
# As in `## notes.txt: /tmp/notes.txt`. A paste is named by its first words, in quotation marks.
_FILE = r"(?m)^## (?P<name>\".*\"|.*?): (?P<path>.+)$"
_COMMENT = r"(?ms)^Comment:[ \t\r]*\n(.*?)(?=^## [\w ]+ \d+[ \t\r]*$|\Z)"
_DELEGATION = (
    r"(?s)\s*<(?P<tag>(?!realtime)[\w-]*delegat[\w-]*)[^<>]*>.*?"
    r"<input>(?P<task>.*)</input>(?:(?!</input>).)*</(?P=tag)>\s*"
)


def own_words(text: str) -> str:
    """Returns the request, and after it what the user added to it, such as files and comments."""
    if not re.match(rf"(?m)\s*(?:{_SECTION}|{_REQUEST})", text):
        return text
    for found in re.finditer(f"(?m){_AMBIENT}|{_REQUEST}", text):
        if not found["tag"]:
            context = re.sub(_AMBIENT, "", text[: found.start()])
            parts = [text[found.end() :], *_additions(context)]
            return "\n\n".join(part.strip() for part in parts if part.strip())
    while ambient := re.match(rf"\s*{_AMBIENT}\s*", text):
        text = text[ambient.end() :]
    return text


def _additions(context: str) -> list[str]:
    opening, *pieces = re.split(_HEADING, context)
    kept = [_as_kept(opening.strip())]
    in_editor_state = False  # a selection may hold lines that look like headings
    for heading, body in zip(pieces[::2], pieces[1::2], strict=True):
        if re.match(_EDITOR_STATE, heading):
            in_editor_state = True
        elif re.match(_FILES, heading):
            kept.append("\n".join(map(_attachment, re.finditer(_FILE, body))) or body)
        elif re.match(_COMMENTS, heading):
            kept += _comments(body)
        elif not in_editor_state:
            kept.append(_as_kept(heading + body))
    return kept


def _attachment(file: re.Match[str]) -> str:
    """Gives it as a quotation, so that the line is never taken for a rule."""
    opening = f" {file['name']}" if file["name"].startswith('"') else ""
    return f"> Attached: {file['path'].strip()}{opening}"


def _comments(section: str) -> list[str]:
    """Returns the comments, and then fences what they are about, which may be a page's own text."""
    typed = re.findall(_COMMENT, section)
    if not typed:
        return [section]
    return [*typed, _fenced(re.sub(_COMMENT, "", section))]


def _as_kept(section: str) -> str:
    return _fenced(section) if re.match(_QUOTED, section) else section


def _fenced(text: str) -> str:
    fence = max(["``", *re.findall("`+", text)], key=len) + "`"
    return f"{fence}\n{text.strip()}\n{fence}" if text.strip() else ""


def delegated_task(text: str) -> str:
    """Returns what another thread's agent asks of this one, if that is all that `text` is."""
    envelope = re.fullmatch(_DELEGATION, text)
    if not envelope:
        return ""
    # Only whole entities are escapes: `?a=1&copy=2` is not one.
    return re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), envelope["task"]).strip()
