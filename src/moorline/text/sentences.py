"""This module splits text into whole sentences, so that a quote cannot lose its "never"."""

import re

from moorline.text.budget import clip, one_line, size

_END = (
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)[.!?]+[)\"'*]*(?=\s|$)|[。！？।؟]+"
    r"|\n(?=\s*(?:\n|[-*#|>]|\d+[.)]|[A-Z]))"
)
# After a word too long to be an abbreviation, and before a capital or a new line.
_SURE_END = (
    r"(?:(?<=\w{3})(?<!\betc)(?<!\bincl)(?<!\bapprox)(?<!\bbzw)(?<!\busw)\.|(?<=[`\"')])\.|[!?])"
    r"[)\"'*]*(?=\s*\n|\s+[^\sa-z\d]|\s*$)|(?<=\b(?:it|on|up|so|me|do|go))\.(?=\s+[A-Z])|[。！？।؟]+"
)
_ITEM = r"(?m)^[ \t]*(?:(?:[-*+•]|\(?\d+[.)]|\(?[a-z]\))\s|\d+、)"
_HEADING = r"(?m)^(?:#{1,6} .*|\*\*[^*\n]+\*\*:?[ \t]*)$"
_PARAGRAPH_END = r"\n\s*\n"
_SPEECH = r'"[^"]*"|“[^“”]*”|„[^„“”]*[“”]|«[^«»]*»|「[^「」]*」'
# "That is wrong", "But not here" and "Ignore that" turn against what stands before them.
_RETORT = (
    r"(?i)\W*(?:no|nope|not|never ?mind|but|however|except|unless|actually|wait|wrong|just kidding"
    r"|scratch|ignore|disregard|forget|none of|i disagree|on second thought"
    r"|(?:that|this|these|those|which|it|he|she|they)\b[^.!?]{0,30}"
    r"(?:wrong|not|n['’]t|bad|false|outdated|obsolete|mistake|nonsense|no longer)"
    r"|(?:please )?(?:do not|don['’]?t|never) \w+ (?:that|this|it|them|those|these|so|any of)"
    r"|nein|non|não|нет)\b|\W*(?:不对|不行|不是|但|いいえ|아니)"
)
_RETORT_BYTES = 20  # in any language, so few words say nothing without those before them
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
_ENDING_CHARS = 4_000  # how far back the lead-in of a last sentence is looked for


def spans(text: str, *, sure: bool = False) -> list[tuple[int, int]]:
    """Returns where each sentence starts and ends. With `sure`, a doubtful end is no end."""
    ends = [match.end() for match in re.finditer(_SURE_END if sure else _END, text)]
    return list(zip([0, *ends], [*ends, len(text)], strict=True))


def sentences(text: str, *, sure: bool = False) -> list[str]:
    found = [one_line(text[start:end]) for start, end in spans(text, sure=sure)]
    return list(filter(None, found))


def locate(quote: str, text: str) -> tuple[int, int] | None:
    """Finds `quote` in `text`, whatever the white space and the style of quotation marks."""
    straight = str.maketrans("‘’“”", "''\"\"")
    words = quote.translate(straight).split()
    match = (
        re.search(r"\s+".join(map(re.escape, words)), text.translate(straight)) if words else None
    )
    return match.span() if match else None


def is_retort(text: str) -> bool:
    """Tells whether the text may take back what stands before it."""
    return size(text) <= _RETORT_BYTES or re.match(_RETORT, text) is not None


def belong_together(earlier: str, later: str) -> bool:
    """Tells whether a cut between two sentences could change what one of them says."""
    earlier = earlier.rstrip()
    return earlier.endswith(("?", "？", ":", "：", '"', "”", "»", "」")) or is_retort(later.strip())


def widen(text: str, start: int, end: int) -> str:
    """Returns the sentences that `text[start:end]` touches, with their lead-in and answer."""
    first, last = surroundings(text, start, end)
    return " ".join(text[first:last].split())


def surroundings(text: str, start: int, end: int) -> tuple[int, int]:
    """Returns where the words begin and end without which `text[start:end]` could mislead.

    Where it is in doubt whether a sentence has ended, it has not.
    """
    for speech in re.finditer(_SPEECH, text):  # someone else's words come with who said them
        if speech.start() < end and start < speech.end():
            start, end = min(start, max(speech.start() - 1, 0)), max(end, speech.end())
    sure_ends = [match.end() for match in re.finditer(_SURE_END, text)]
    items = [match.start() for match in re.finditer(_ITEM, text)]
    paragraph_ends = [match.start() for match in re.finditer(_PARAGRAPH_END, text)]
    lead_in = _lead_in(text, start)
    first = max((place for place in sure_ends if place <= lead_in), default=0)
    ends = sorted({*sure_ends, *items, *paragraph_ends, len(text)})
    last, *later_ends = [place for place in ends if place >= end]
    for following in later_ends:
        if not text[last:following].strip():
            continue
        if not belong_together(text[first:last], text[last:following]):
            break
        last = following
    return first, last


def _lead_in(text: str, place: int) -> int:
    """Returns a place in the line that governs `place`, as "Never do these:" governs its items.

    Where there is no such line, it is `place` itself.
    """
    above = text[:place].split("\n")
    own_line = above.pop() + text[place:].partition("\n")[0]
    in_list = _is_listed(own_line)
    in_own_paragraph = True
    line_end = text.rfind("\n", 0, place)
    for line in reversed(above):
        words = line.rstrip()
        if not words:
            in_own_paragraph = False
        elif _is_listed(line):
            if not (in_list or in_own_paragraph):
                break
            in_list = True
        elif in_list or words.endswith((":", "：")) or re.match(_HEADING, words):
            return line_end - len(line) + max(len(words) - 2, 0)
        elif not in_own_paragraph:
            break
        line_end -= len(line) + 1
    return place


def _is_listed(line: str) -> bool:
    return line.startswith((" ", "\t")) or re.match(_ITEM, line) is not None


def is_firm(text: str) -> bool:
    """Tells whether the text forbids or requires something."""
    text = text.lower()
    if not text.isascii() and any(cue in text for cue in _FIRM_IN_OTHER_SCRIPTS):
        return True
    return re.search(_FIRM_IN_ENGLISH, text) is not None


def gist(text: str, limit: int) -> str:
    """Cuts a message to about `limit` bytes: its first sentences, and its last if there is room."""
    if size(text) <= limit:
        return one_line(text)
    opening = _statements(text[: limit * 4])
    if not opening or size(opening[0]) > limit:
        return clip(one_line(text[: limit * 4]), limit)
    kept = opening[:1]
    room = limit - size(opening[0])
    closing = _closing(text, room)
    room -= size(closing)
    for statement in opening[1:]:
        room -= size(statement) + 1
        if room < 0 or statement in closing:
            break
        kept.append(statement)
    return " ".join([*kept, _CUT, closing]).rstrip()


def _statements(text: str) -> list[str]:
    """Returns the sentences, with those that belong together joined."""
    joined: list[str] = []
    previous = ""
    for sentence in sentences(text):
        if joined and belong_together(previous, sentence):
            joined[-1] += f" {sentence}"
        else:
            joined.append(sentence)
        previous = sentence
    return joined


def _closing(text: str, room: int) -> str:
    """Returns the last sentence, if it is no paste and fits with all that it needs."""
    text = text.rstrip()
    from moorline.text import pastes  # only a long message needs it, and a hook seldom meets one

    if not text or pastes.parts(text)[-1].form != "typed":
        return ""
    ending = text[-_ENDING_CHARS:]
    last = sentences(ending)[-1:]
    if not last or size(last[0]) > room:
        return ""
    closing = one_line(widen(ending, len(ending) - 1, len(ending)))
    return closing if size(closing) <= room else ""
