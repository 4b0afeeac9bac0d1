"""Whole sentences, so that a quote cannot lose its "never"."""

import re

from moorline.text.budget import clip, one_line, size

_END = (
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)[.!?]+[)\"'*]*(?=\s|$)|[。！？]+"
    r"|\n(?=\s*(?:\n|[-*#|>]|\d+[.)]|[A-Z]))"
)
# After a word too long to be an abbreviation, and before a capital or a new line.
_SURE_END = (
    r"(?:(?<=\w{3})(?<!\betc)(?<!\bincl)(?<!\bapprox)(?<!\bbzw)(?<!\busw)\.|(?<=[`\"')])\.|[!?])"
    r"[)\"'*]*(?=\s*\n|\s+[^\sa-z\d]|\s*$)|(?<=\b(?:it|on|up|so|me|do|go))\.(?=\s+[A-Z])|[。！？]+"
)
_ITEM = r"(?m)^[ \t]*(?:[-*]|\d+[.)])\s"
# Words that forbid or require. They only rank the user's words: a language that is not listed here
# is still quoted, by position and length.
_FIRM_IN_ENGLISH = (
    r"(?<!\bi )(?<!\bthey )(?<!\bthat )(?<!\bwhich )\b(?:do not"
    r"|don['’]?t|never|should(?: not|n't))\b"
    r"|\b(?:i (?:do not|don['’]?t) want|no need to|without (?:asking"
    r"|changing|touching)|must|mustn't"
    r"|always|make sure|only use|avoid|before (?:you|coding"
    r"|writing|committing)|from now on|remember"
    r"|keep (?:the|it|all)|instead of|nunca|siempre|sempre"
    r"|jamais|toujours|niemals|immer|no toques)\b"
)
_FIRM_IN_OTHER_SCRIPTS = (
    "不要 不许 不准 不得 不能 禁止 别动 别改 别用 别碰 别删 切勿 "
    "请勿 必须 务必 一定要 始终 记住 保持 只能 "
    "ないで 必ず 絶対 常に 절대 반드시 항상 마세요 금지 никогда всегда нельзя обязательно"
).split()
_CUT = "…"


def spans(text: str) -> list[tuple[int, int]]:
    ends = [match.end() for match in re.finditer(_END, text)]
    return list(zip([0, *ends], [*ends, len(text)], strict=True))


def sentences(text: str) -> list[str]:
    return [sentence for start, end in spans(text) if (sentence := one_line(text[start:end]))]


def locate(quote: str, text: str) -> tuple[int, int] | None:
    """Where `quote` stands in `text`, whatever the white space and the style of quotation marks."""
    straight = str.maketrans("‘’“”", "''\"\"")
    words = quote.translate(straight).split()
    match = (
        re.search(r"\s+".join(map(re.escape, words)), text.translate(straight)) if words else None
    )
    return match.span() if match else None


def widen(text: str, start: int, end: int) -> str:
    """The whole sentences that `text[start:end]` touches, with the line that introduces a list.

    Where it is in doubt whether a sentence has ended, it has not.
    """
    sure_ends = [match.end() for match in re.finditer(_SURE_END, text)]
    items = [match.start() for match in re.finditer(_ITEM, text)]
    paragraph_ends = [match.start() for match in re.finditer(r"\n\s*\n", text)]
    first = max((place for place in sure_ends if place <= start), default=0)
    last = min(
        (place for place in sure_ends + items + paragraph_ends if place >= end), default=len(text)
    )
    # "Never do these:" governs the items under it, so an item is quoted from that line on.
    line_start = text.rfind("\n", 0, start) + 1
    if line_start in items:
        above = text[:line_start].rstrip().split("\n")
        while len(above) > 1 and re.match(_ITEM, above[-1]):
            above.pop()
        if above[-1].rstrip().endswith((":", "：")):
            first = min(first, len("\n".join(above[:-1])))
    return one_line(text[first:last])


def is_firm(text: str) -> bool:
    """Whether the text forbids or requires something."""
    text = text.lower()
    if not text.isascii() and any(cue in text for cue in _FIRM_IN_OTHER_SCRIPTS):
        return True
    return re.search(_FIRM_IN_ENGLISH, text) is not None


def gist(text: str, limit: int) -> str:
    """A message in about `limit` bytes: its opening sentences, and its last if there is room."""
    if size(text) <= limit:
        return one_line(text)
    opening, closing = sentences(text[: limit * 4]), sentences(text[-limit * 4 :])[-1:]
    if not opening or size(opening[0]) > limit:
        return clip(one_line(text[: limit * 4]), limit)
    kept = opening[:1]
    room = limit - size(opening[0])
    if closing == kept or size("".join(closing)) > room:
        closing = []
    room -= size("".join(closing))
    for sentence in opening[1:]:
        room -= size(sentence) + 1
        if room < 0 or [sentence] == closing:
            break
        kept.append(sentence)
    return " ".join([*kept, _CUT, *closing])
