"""Finding credentials.

Every pattern is bounded or starts at a literal, and runs only when a cheap test says that it could
match, so the time is linear in the text. Work is done on bytes, where lower-casing keeps every
offset.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

VERSION = 1  # raise it with any new pattern, so that stored history is redacted again


class Secret(NamedTuple):
    start: int
    end: int
    kind: str


# Tokens that announce themselves: the kind, the literals that start one, and what follows the
# literal.
_PREFIXED = (
    ("AWS access key", "AKIA ASIA ABIA ACCA", r"[A-Z0-9]{16}\b"),
    ("AWS Bedrock key", "ABSK", r"[A-Za-z0-9+/]{60,}={0,2}"),
    ("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"\w{20,}"),
    ("GitLab token", "glpat- glrt- gldt- glptt- gloas- glcbt-", r"[\w.-]{19,}[\w-]"),
    ("Anthropic key", "sk-ant-", r"[\w-]{20,}"),
    ("OpenAI key", "sk-proj- sk-svcacct- sk-admin- sk-or-v1-", r"[\w-]{20,}"),
    ("API key", "sk-", r"[A-Za-z0-9]{20,}"),
    ("Stripe key", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", r"[A-Za-z0-9]{16,}"),
    ("Slack token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxc- xapp-", r"[A-Za-z0-9-]{15,}"),
    ("Google API key", "AIza", r"[\w-]{30,}"),
    ("Google OAuth credential", "ya29. GOCSPX- 1//0", r"[\w-]{20,}"),
    ("npm token", "npm_", r"[A-Za-z0-9]{30,}"),
    ("PyPI token", "pypi-Ag", r"[\w-]{30,}"),
    ("RubyGems key", "rubygems_", r"[a-f0-9]{40,}"),
    ("Docker token", "dckr_pat_ dckr_oat_", r"[\w-]{20,}"),
    ("Hugging Face token", "hf_", r"[A-Za-z0-9]{30,}"),
    ("SendGrid key", "SG.", r"[\w-]{16,64}\.[\w-]{16,}"),
    ("Twilio key", "SK", r"[a-f0-9]{32}\b"),
    ("Mailgun key", "key-", r"[a-f0-9]{32}\b"),
    ("Shopify token", "shpat_ shpss_ shpca_ shppa_", r"[A-Fa-f0-9]{32}"),
    ("Square token", "sq0atp- sq0csp-", r"[\w-]{22,}"),
    ("DigitalOcean token", "dop_v1_ doo_v1_ dor_v1_", r"[a-f0-9]{40,}"),
    ("Databricks token", "dapi", r"[a-f0-9]{32}"),
    ("Vault token", "hvs. hvb.", r"[\w-]{24,}"),
    ("Doppler token", "dp.pt. dp.st. dp.sa.", r"[\w.-]{30,}"),
    ("Linear key", "lin_api_", r"[A-Za-z0-9]{30,}"),
    ("Notion token", "ntn_ secret_", r"[A-Za-z0-9]{40,}"),
    ("Atlassian token", "ATATT3", r"[\w=-]{30,}"),
    ("Postman key", "PMAK-", r"[a-f0-9-]{40,}"),
    ("Grafana token", "glsa_ glc_", r"[\w+/=]{30,}"),
    ("Sentry token", "sntrys_ sntryu_", r"[\w+/=]{30,}"),
    ("New Relic key", "NRAK-", r"[A-Z0-9]{27}"),
    ("Pulumi token", "pul-", r"[a-f0-9]{40}"),
    ("PlanetScale token", "pscale_tkn_ pscale_pw_", r"[\w.=-]{30,}"),
    ("Supabase key", "sbp_ sb_secret_", r"[\w-]{30,}"),
    ("Netlify token", "nfp_", r"[A-Za-z0-9]{30,}"),
    ("Figma token", "figd_", r"[\w-]{30,}"),
    ("Tailscale key", "tskey-", r"[\w-]{20,}"),
    ("model provider key", "gsk_ xai- pplx- r8_", r"[A-Za-z0-9]{30,}"),
    ("1Password token", "ops_eyJ", r"[\w+/=-]{30,}"),
    ("age key", "AGE-SECRET-KEY-1", r"[A-Z0-9]{40,}"),
    ("JSON Web Token", "eyJ", r"[\w-]{8,1000}\.[\w-]{8,}\.[\w-]*"),
)
_SHORTEST = 20
_TOKEN_BYTES = (
    bytes(120 if chr(b).isalnum() or chr(b) in "_-+/=." else 32 for b in range(128)) + b" " * 128
)

# Secrets known by their surroundings: the kind, a literal that must be there, and a pattern for the
# lower-cased text whose first group is the secret.
_SURROUNDED = (
    ("password in a URL", b"://", rb"://[^\s:/@\"'<>]{0,100}:([^\s/\"'<>]{3,200})@[\w\[]"),
    ("bearer token", b"bearer ", rb"bearer +((?=[a-z_.~+/-]{0,60}\d)[\w.~+/-]{16,}=*)"),
    ("authorization header", b"authorization",
     rb"authorization\\?[\"']? ?[:=] ?\\?[\"']?(?:basic|token|bearer|apikey) +([\w.~+/-]{12,}=*)"),
    ("webhook URL", b"hooks", rb"hooks(?:\.slack\.com/(?:services|workflows)/"
    rb"|/\d{17,20}/)([\w/-]{20,})"),
    ("signed URL", b"sig", rb"sig(?<=[?&-]sig)(?:nature)?=([\w%+/=-]{30,})"),
    ("Telegram bot token", b":aa", rb":(?<=\d{8}:)(aa[\w-]{30,})"),
    ("password", b"curl ", rb"curl [^\n]{0,200}?(?:-u"
    rb"|--user)[ =][\"']?[\w.@-]{1,80}:([^\s\"']{4,200})"),
    ("password", b"mysql", rb"mysql(?:dump|admin)? (?:[^\n"
    rb"|&;]{0,200}? )?-p[\"']?([^\s\"']{4,200})"),
)  # fmt: skip
_PRIVATE_KEY = (
    rb"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    rb"(?:(?:(?!-----(?:BEGIN|END))[\s\S]){40,20000}+-----END[A-Z0-9 ]{0,50}-----"
    rb"|(?:[\s\\rn]{1,9}[A-Za-z0-9+/=]{16,})+)"
)

# A name that says "secret", then a value. Whether the value is one or is just code is decided in
# `_is_literal`.
_ASSIGNED = (
    rb"(?:\\?[\"'\]`]{0,2}[ \t]{0,20}(?::=|=>|=|:)[ \t]{0,20}| is:? | (?=[^\s]{0,30}\d))"
    rb"(?:\\?([\"'`])([^\s\"'`\\]{6,}+)|([^\s\"'`,;\\<>)\]}\x80-\xff]{6,}+))"
)
_NAMES = (
    ("password", rb"pass(?:word|wd|phrase|(?<=_pass))"),
    ("password", rb"pwd(?<=[_;]pwd)"),
    ("secret", rb"secret(?:[_-]?key(?:_base)?)?"),
    ("token", rb"token"),
    ("API key", rb"key(?:(?<=api.key)|(?<=apikey)|(?<=access.key)|(?<=accesskey)"
    rb"|(?<=accountkey)|(?<=private.key)"
                rb"|(?<=privatekey)|(?<=client-key)|(?<=signing.key)"
                rb"|(?<=encryption.key)|(?<=master.key)"
                rb"|(?<=auth.key)|(?<=app.key)|(?<=license.key))(?:-data)?"),
)  # fmt: skip
_PLACEHOLDER = (
    rb"(?i)^[$<{%*\[(&/~=]|^\.\.|\$\{|redacted|example|placeholder"
    rb"|change.?me|your[_-]|xxxx|\.\.\.|\*\*\*"
    rb"|^(?:test|fake|dummy|mock|sample)[_-]?[a-z_-]*\d{0,3}$"
    rb"|^(?:pass(?:word|wd)?|pwd|secret|token)$"
)
_CODE = (
    rb"[(\[{]|^[a-z_]+-$|^[A-Za-z_]\w*(?:(?:\??\.|::)[A-Za-z_]\w*)+[!:.]*$"
    rb"|^(?:[A-Z]+\d?_)+[A-Z]+$|^(?:[a-z]+_){2,}[a-z]*\d?$"
    rb"|^[a-z]+://"
)


def find(raw: bytes) -> list[Secret]:
    """Every credential in `raw`, in order and without overlaps."""
    lower = raw.lower()
    found = [*_prefixed(raw), *_surrounded(raw, lower), *_assigned(raw, lower)]
    merged: list[Secret] = []
    for secret in sorted(found, key=lambda secret: secret.start):
        if merged and secret.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(secret.end, merged[-1].end))
        else:
            merged.append(secret)
    return merged


@cache
def _formats() -> tuple[re.Pattern[bytes], dict[bytes, tuple[str, bytes]]]:
    table = {
        start.encode(): (kind, rest.encode())
        for kind, starts, rest in _PREFIXED
        for start in starts.split()
    }
    starts = b"|".join(map(re.escape, sorted(table, key=len, reverse=True)))
    return re.compile(starts), table


@lru_cache(maxsize=4_096)
def _is_plain(run: bytes) -> bool:
    """Most long runs are paths and identifiers, and the same ones again and again."""
    return not _formats()[0].search(run)


def _prefixed(raw: bytes) -> Iterator[Secret]:
    for run in re.finditer(b"x" * _SHORTEST + b"x*", raw.translate(_TOKEN_BYTES)):
        position, end = run.span()
        if end - position < 200 and _is_plain(raw[position:end]):
            continue
        starts, table = _formats()
        while start := starts.search(raw, position, end):
            kind, pattern = table[start[0]]
            position = start.end()
            if _starts_a_word(raw, start.start()) and (
                rest := re.compile(pattern).match(raw, position)
            ):
                position = rest.end()
                yield Secret(start.start(), position, kind)


def _starts_a_word(raw: bytes, position: int) -> bool:
    before = raw[max(position - 3, 0) : position]
    # The letter of an escape (\n, %3D) is no part of the word after it.
    return not before[-1:].isalnum() or before[-2:-1] == b"\\" or before[:1] == b"%"


def _surrounded(raw: bytes, lower: bytes) -> Iterator[Secret]:
    if b"PRIVATE KEY" in raw:
        yield from (
            Secret(*match.span(), "private key") for match in re.finditer(_PRIVATE_KEY, raw)
        )
    for kind, literal, pattern in _SURROUNDED:
        if literal in lower:
            for match in re.finditer(pattern, lower):
                if not re.search(_PLACEHOLDER, match[1]):
                    yield Secret(*match.span(1), kind)


def _assigned(raw: bytes, lower: bytes) -> Iterator[Secret]:
    for kind, name in _NAMES:
        if name[:3] in lower:
            for match in re.finditer(name + _ASSIGNED, lower):
                start, end = match.span(2 if match[1] else 3)
                if _is_literal(
                    raw[start:end][:400],
                    kind,
                    in_quotes=bool(match[1]),
                    lead=raw[match.start() : start],
                ):
                    yield Secret(start, end, kind)


def _is_literal(value: bytes, kind: str, *, in_quotes: bool, lead: bytes) -> bool:
    environment = re.fullmatch(rb"[A-Z_]+=[\"']?", lead) is not None
    if re.search(_PLACEHOLDER, value) or (not in_quotes and re.search(_CODE, value)):
        return False
    has_digit = re.search(rb"\d", value) is not None
    if kind == "password":
        assigned = b"=" in lead or b":" in lead
        return (
            has_digit
            or environment
            or (assigned and (in_quotes or re.search(rb"[!@#$%^&].", value) is not None))
        )
    if len(value) < (8 if environment else 16) or not re.fullmatch(
        rb"[\w.~+/=!@#$%^&*:|-]+", value
    ):
        return False
    # Generated values switch often between lower case, upper case and digits; names and words
    # seldom do.
    switches = len(re.findall(rb"[a-z]\d|\d[a-z]|[A-Z]\d|\d[A-Z]|[a-z][A-Z][A-Z]", value))
    return switches >= 2 or (has_digit and (environment or kind != "token") and not value.isdigit())


class Redactor:
    """Removes credentials, private spans and the policy's own patterns from text."""

    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self.patterns = tuple(patterns)

    def kind_in(self, text: str) -> str | None:
        """The kind of the first credential in `text`, if it holds one."""
        if secrets := find(text.encode(errors="replace")):
            return secrets[0].kind
        matched = any(re.search(pattern, _unmarked(text)) for pattern in self.patterns)
        return "match of a policy pattern" if matched else None

    def __call__(self, text: str) -> str:
        raw = drop_private(text).encode(errors="replace")
        pieces, position = [], 0
        for secret in find(raw):
            pieces += [raw[position : secret.start], b"[redacted %s]" % secret.kind.encode()]
            position = secret.end
        text = b"".join([*pieces, raw[position:]]).decode(errors="replace")
        for pattern in self.patterns:
            text = re.sub(pattern, "[redacted]", text)
        return text


def _unmarked(text: str) -> str:
    return text.replace("[redacted]", " ")


def _is_only_mentioned(tag: re.Match[str], text: str) -> bool:
    """Whether a tag is a type, as in `PKey<Private>`, or is quoted, and nothing closes it."""
    before, after = text[tag.start() - 1 : tag.start()], text[tag.end() : tag.end() + 1]
    if before == after == "`":
        return not re.compile("</private>", re.IGNORECASE).search(text, tag.end())
    is_type = tag[0] == "<Private>" and re.fullmatch(r"[A-Za-z0-9_:]", before) is not None
    return is_type and text.find("</Private>", tag.end()) < 0


def drop_private(text: str) -> str:
    """Remove each <private> span; one that is never closed runs to the end."""
    if "<p" not in text and "<P" not in text:
        return text
    pieces, position, depth = [], 0, 0
    for tag in re.finditer(r"<(/?)(?i:private)>", text):
        if not tag[1]:
            if _is_only_mentioned(tag, text):
                continue
            if not depth:
                pieces += [text[position : tag.start()], "[private]"]
            depth += 1
        elif depth:
            depth -= 1
            position = tag.end()
    return "".join(pieces) + ("" if depth else text[position:])
