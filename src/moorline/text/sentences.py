"""Whole sentences, so that a quote cannot lose its "never"."""

import re

from moorline.text.budget import clip, one_line, size

OPENING_CHARS = 124  # enough of a message's start to know which request it was
_CLAUSE_CHARS = 220
_END = r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)[.!?]+[)\"'*]*(?=\s|$)|[。！？]+|\n(?=\s*(?:\n|[-*#|>]|\d+[.)]|[A-Z]))"
_FORBIDS = (
    r"(?i)(?<!\bi )(?<!\bthey )(?<!\bthat )(?<!\bwhich )\b(?:do not|don['’]?t|never|must not|mustn't|should not"
    r"|shouldn't|no need to|without (?:asking|changing|touching))\b|\bi (?:do not|don['’]?t) want\b"
    r"|不要|不许|不准|不得|不能|禁止|别[动改用碰删]|切勿|请勿"
)
_REQUIRES = (
    r"(?i)\b(?:must|always|make sure|only use|avoid|before (?:you|coding|writing|committing)|from now on|remember"
    r"|keep (?:the|it|all)|instead of)\b|必须|务必|一定要|始终|记住|保持|只能"
)


def spans(text: str) -> list[tuple[int, int]]:
    ends = [match.end() for match in re.finditer(_END, text)]
    return list(zip([0, *ends], [*ends, len(text)], strict=True))


def sentences(text: str) -> list[str]:
    return [sentence for start, end in spans(text) if (sentence := one_line(text[start:end]))]


def locate(quote: str, text: str) -> tuple[int, int] | None:
    """Where `quote` stands in `text`, whatever the white space and the style of quotation marks."""
    straight = str.maketrans("‘’“”", "''\"\"")
    words = quote.translate(straight).split()
    match = re.search(r"\s+".join(map(re.escape, words)), text.translate(straight)) if words else None
    return match.span() if match else None


def widen(text: str, start: int, end: int) -> str:
    """The whole sentences that `text[start:end]` touches, with the line that introduces a list item."""
    touched = [(first, last) for first, last in spans(text) if first < end and last > start]
    first, last = touched[0][0], touched[-1][1]
    # "Never do these:" governs the items under it, so an item is quoted from that line on.
    lines = text[:first].rstrip().split("\n")
    if re.match(r"\s*(?:[-*]|\d+[.)])\s", text[text.rfind("\n", 0, start) + 1 :]):
        while len(lines) > 1 and re.match(r"\s*(?:[-*]|\d+[.)]?)(?:\s|$)", lines[-1]):
            lines.pop()
    if lines[-1].rstrip().endswith((":", "：")):
        first = len("\n".join(lines[:-1]))
    return one_line(text[first:last])


def firmness(text: str) -> int:
    """2 if the text forbids something, 1 if it requires something, otherwise 0."""
    return 2 if re.search(_FORBIDS, text) else 1 if re.search(_REQUIRES, text) else 0


def is_prose(text: str) -> bool:
    return sum(character.isalpha() or character in " ,.'’，。" for character in text) >= 0.86 * len(text)


def _restrictions(line: str, start: int) -> list[tuple[int, int]]:
    """The clauses from `start` on that forbid or require something: the firmest first, then the last."""
    found = []
    for rank, pattern in enumerate((_FORBIDS, _REQUIRES)):
        for match in list(re.finditer(pattern, line))[-40:]:
            window = max(match.start() - _CLAUSE_CHARS // 2, 0)
            breaks = [mark.end() for mark in re.finditer(r"[.!?]\s|[。！？\n]", line[window : match.start()])]
            first = window + breaks[-1] if breaks else match.start() if window else 0
            if not is_prose(line[first : match.end()]):
                first = match.start()
            stop = re.search(r"[.!?](?=\s|$)|[。！？]|(?=\n)|$", line[match.end() : first + _CLAUSE_CHARS])
            last = match.end() + (stop.end() if stop else 0)
            if last > start and is_prose(re.sub(r"\S*[/_`.]\S+", "x", line[match.start() : last])):
                found.append((rank, -first, last))
    return [(-first, last) for _, first, last in sorted(found)]


def gist(text: str, limit: int) -> str:
    """A message in about `limit` bytes: its start and its restrictions, then more of its opening prose.

    The start and the firmest restriction are kept even where they pass the limit.
    """
    if len(text) > 40_000:
        text = text[:20_000] + " … " + text[-20_000:]
    line = "\n".join(filter(None, map(one_line, text.splitlines())))
    opening = OPENING_CHARS + max(line[OPENING_CHARS : OPENING_CHARS + 20].replace("\n", " ").find(" "), 0)
    if size(line) <= limit or len(line) <= opening + 10:
        return one_line(line)
    kept = [(0, opening)]
    room = limit - size(line[:opening])
    for first, last in _restrictions(line, opening):
        needed = size(line[max(first, opening) : last]) + 5
        if (needed <= room or len(kept) == 1) and not any(start < last and first < end for start, end in kept[1:]):
            kept.append((first, last))
            room -= needed
    closing = line.rfind("\n") + 1  # after a paste, the request is often the last line
    if closing > opening and size(line[closing:]) <= min(room, _CLAUSE_CHARS) and is_prose(line[closing:]):
        kept.append((closing, len(line)))
        room -= size(line[closing:]) + 5
    more = clip(line[opening:], room).removesuffix("…") if room > 20 else ""
    for piece in more.splitlines(keepends=True):
        if not is_prose(re.sub(r"\S*[/_`]\S+", "x", piece.strip())):
            break
        kept[0] = (0, kept[0][1] + len(piece))
    return _stitched(line, sorted(kept))


def _stitched(line: str, kept: list[tuple[int, int]]) -> str:
    text, done = "", 0
    for start, end in kept:
        if line[done:start].strip():
            text += " … " + line[start:end]
        else:
            text += line[done:end]
        done = max(done, end)
    return one_line(text + (" …" if done < len(line) else ""))
