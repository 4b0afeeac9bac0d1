"""This module finds credentials that announce themselves: providers' tokens and private keys.

The prefixes were checked against gitleaks' rule set. A length is a floor, since providers lengthen
their tokens.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from moorline.text.secrets import values
from moorline.text.secrets.values import JUDGED_BYTES, Secret

_ALNUM = rb"A-Za-z0-9"
_UPPER = rb"A-Z0-9"
_HEX = rb"A-Fa-f0-9"
_URL_SAFE = rb"\w=-"
_BASE64 = rb"\w+/=-"
_DOTTED = rb"\w.=-"


class _Format(NamedTuple):
    kind: str
    prefixes: str
    alphabet: bytes
    shortest: int


_DISTINCT = (
    _Format("1Password token", "ops_eyJ", _BASE64, 30),
    _Format("age key", "AGE-SECRET-KEY-1", _UPPER, 40),
    _Format("Anthropic key", "sk-ant-", _URL_SAFE, 20),
    _Format("API key", "sk-", _ALNUM, 20),
    _Format("Atlassian token", "ATATT3 ATCTT3", _URL_SAFE, 30),
    _Format("AWS access key", "AKIA ASIA ABIA ACCA", _UPPER, 16),
    _Format("AWS Bedrock key", "ABSK bedrock-api-key-", _BASE64, 60),
    _Format("Brevo key", "xkeysib- xsmtpsib-", _URL_SAFE, 60),
    _Format("Databricks token", "dapi", _HEX, 32),
    _Format("DigitalOcean token", "dop_v1_ doo_v1_ dor_v1_", _HEX, 40),
    _Format("Docker token", "dckr_pat_ dckr_oat_", _URL_SAFE, 20),
    _Format("Doppler token", "dp.pt. dp.st. dp.sa. dp.ct.", _DOTTED, 30),
    _Format("Dynatrace token", "dt0c01.", _DOTTED, 60),
    _Format("Figma token", "figd_", _URL_SAFE, 30),
    _Format("Fly.io token", "fo1_ fm1a_ fm1r_ fm2_", _BASE64, 40),
    _Format("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", rb"\w", 20),
    _Format("GitLab token", "glpat- glrt- gldt- glptt- gloas- glcbt- GR1348941", _DOTTED, 20),
    _Format("GitLab token", "glagent- glimt- glsoat- glft- glffct-", _DOTTED, 20),
    _Format("Google API key", "AIza", _URL_SAFE, 30),
    _Format("Google OAuth credential", "ya29. GOCSPX- 1//0", _DOTTED, 20),
    _Format("Grafana token", "glsa_ glc_ eyJrIjoi", _BASE64, 30),
    _Format("Heroku key", "HRKU-", _URL_SAFE, 30),
    _Format("Hugging Face token", "hf_ api_org_", _ALNUM, 30),
    _Format("Linear key", "lin_api_", _ALNUM, 30),
    _Format("Mailgun key", "key-", _HEX, 32),
    _Format("model provider key", "gsk_ xai- pplx- r8_", _ALNUM, 30),
    _Format("Netlify token", "nfp_", _ALNUM, 30),
    _Format("New Relic key", "NRAK- NRII-", _URL_SAFE, 27),
    _Format("Notion token", "ntn_ secret_", _ALNUM, 40),
    _Format("npm token", "npm_", _ALNUM, 30),
    _Format("OpenAI key", "sk-proj- sk-svcacct- sk-admin- sk-or-v1-", _URL_SAFE, 20),
    _Format("OpenShift token", "sha256~", _URL_SAFE, 43),
    _Format("PlanetScale token", "pscale_tkn_ pscale_pw_ pscale_oauth_", _DOTTED, 30),
    _Format("Postman key", "PMAK-", _URL_SAFE, 40),
    _Format("Pulumi token", "pul-", _HEX, 40),
    _Format("PyPI token", "pypi-Ag", _URL_SAFE, 30),
    _Format("RubyGems key", "rubygems_", _HEX, 40),
    _Format("SendGrid key", "SG.", _DOTTED, 60),
    _Format("Sentry token", "sntrys_ sntryu_", _BASE64, 30),
    _Format("Shopify token", "shpat_ shpss_ shpca_ shppa_", _HEX, 32),
    _Format("Slack token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxc- xoxo- xapp-", _URL_SAFE, 15),
    _Format("Sonar token", "squ_ sqp_ sqa_", _HEX, 40),
    _Format("Square token", "sq0atp- sq0csp-", _URL_SAFE, 22),
    _Format("Stripe key", "sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ whsec_", _ALNUM, 16),
    _Format("Supabase key", "sbp_ sb_secret_", _URL_SAFE, 30),
    _Format("Tailscale key", "tskey-", _URL_SAFE, 20),
    _Format("Terraform token", "atlasv1.", _URL_SAFE, 50),
    _Format("Twilio key", "SK", _HEX, 32),
    _Format("Vault token", "hvs. hvb.", _URL_SAFE, 24),
)
# A name could start like one of these, so what follows has to look generated too.
_COMMON = (
    _Format("Alibaba Cloud key", "LTAI", _ALNUM, 16),
    _Format("Artifactory token", "AKCp cmVmd", _ALNUM, 55),
    _Format("crates.io token", "cio", _ALNUM, 32),
    _Format("JSON Web Token", "eyJ", _DOTTED, 24),
    _Format("Meta token", "EAAM EAAC EAAB EAAG", _ALNUM, 100),
    _Format("token", "sk_ sk. pat_ pat. pat- tok_ sgp_ pnu_ rdme_ tfp_ CLOJARS_", _DOTTED, 28),
    _Format("token", "EZAK EZTK AQVN p8e- duffel_ shippo_ nvapi- tvly- re_ sl.", _URL_SAFE, 30),
)
_FORMATS = {
    prefix.encode(): format for format in _DISTINCT + _COMMON for prefix in format.prefixes.split()
}
_PREFIX = re.compile(b"|".join(map(re.escape, sorted(_FORMATS, key=len, reverse=True))))

# Tokens that have a shape but no prefix.
_SHAPES = (
    ("Airtable token", rb"pat[A-Za-z0-9]{14}\.[a-f0-9]{64}"),
    ("Azure client secret", rb"[\w~.-]{3}\dQ~[\w~.-]{31,}"),
    ("Discord bot token", rb"[MNO][A-Za-z0-9]{23,27}\.[\w-]{6}\.[\w-]{27,}"),
    ("Mailchimp key", rb"[a-f0-9]{32}-us\d{1,2}"),
)
_SHAPE = re.compile(rb"(?:.{0,60}?[=/])??(?:%b)" % b"|".join(b"(%b)" % p for _, p in _SHAPES))

_SHORTEST_RUN = 20
_IN_TOKENS = bytes(
    ord("x") if byte < 128 and (chr(byte).isalnum() or chr(byte) in "_-+/=.~") else ord(" ")
    for byte in range(256)
)
_RUN = re.compile(b"x" * _SHORTEST_RUN + b"x*")
_WRAP = rb" ?\\?\r?\n(?: {0,9}\d{1,6}(?:\t|\xe2\x86\x92))?[ \t]{0,40}"

_KEY_BEGINS = re.compile(rb"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
_KEY_ENDS = re.compile(rb"-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
_LONGEST_KEY = 20_000
# A line of a key, behind whatever a viewer, a diff or a string literal puts before it.
_KEY_LINE = re.compile(rb"[^\n]{0,80}?[A-Za-z0-9+/=]{16,}[^\nA-Za-z0-9]{0,9}")
_KEY_BODY = re.compile(rb"(?:(?:\\[rn]|[^A-Za-z]){1,40}?[A-Za-z0-9+/=]{16,}+)+")


def find(raw: bytes) -> Iterator[Secret]:
    if b"PRIVATE KEY" in raw:
        yield from _private_keys(raw)
    done = 0
    for run in _RUN.finditer(raw.translate(_IN_TOKENS)):
        start, end = run.span()
        if raw[start - 1] == ord("\n"):  # a token may begin on the line above
            prefix = _PREFIX.search(raw, max(start - _SHORTEST_RUN, done), start)
            start = prefix.start() if prefix else start
        if end > done and (end - start > JUDGED_BYTES or not _is_plain(raw[start:end])):
            for secret in _in_run(raw, max(start, done), end):
                done = secret.end
                yield secret


@lru_cache(maxsize=30_000)
def _is_plain(run: bytes) -> bool:
    """Most long runs are paths and identifiers, and the same ones again and again."""
    return not _PREFIX.search(run) and not _SHAPE.match(run)


def _in_run(raw: bytes, position: int, end: int) -> Iterator[Secret]:
    shape = _SHAPE.match(raw, position, end)
    if shape and shape.lastindex and values.is_generated(shape[shape.lastindex][:JUDGED_BYTES]):
        position = shape.end()
        yield Secret(*shape.span(shape.lastindex), _SHAPES[shape.lastindex - 1][0])
    while prefix := _PREFIX.search(raw, position, end):
        position = prefix.end()
        format = _FORMATS[prefix[0]]
        if _starts_a_word(raw, prefix.start()) and _is_token(raw, position, format):
            position = _end_of_token(raw, position, format, len(raw))
            yield Secret(prefix.start(), position, format.kind)


def _starts_a_word(raw: bytes, position: int) -> bool:
    before = raw[max(position - 3, 0) : position]
    # The letter of an escape (\n, %3D) is no part of the word after it.
    return not before[-1:].isalnum() or before[-2:-1] == b"\\" or before[:1] == b"%"


def _is_token(raw: bytes, start: int, format: _Format) -> bool:
    body = raw[start : _end_of_token(raw, start, format, start + JUDGED_BYTES)]
    if len(body) < format.shortest or re.search(rb"(?i)x{8}|your[_-]", body):
        return False
    if format.kind == "JSON Web Token":  # any JSON in base64 starts as one does
        return b"." in body or (len(body) == JUDGED_BYTES and _is_dotted(raw, start))
    is_within_base64 = raw[start - 6 : start].translate(None, b"+/") != raw[start - 6 : start]
    if format in _COMMON:
        return values.is_generated(body) and not is_within_base64
    return True


def _is_dotted(raw: bytes, start: int) -> bool:
    return bool(re.compile(rb"[\w-]{1,1000}+\.").match(raw, start))


def _end_of_token(raw: bytes, start: int, format: _Format, limit: int) -> int:
    """A terminal or a mail program may have wrapped it."""
    first = re.compile(rb"[%b]*" % format.alphabet).match(raw, start, limit)
    assert first
    end = first.end()
    more = re.compile(rb"""%b([%b]{6,}+)(?![^\s"'`,.)])""" % (_WRAP, format.alphabet))
    while (line := more.match(raw, end, limit)) and _continues(line[1][:JUDGED_BYTES]):
        end = line.end()
    return start + len(raw[start:end].rstrip(b"."))


def _continues(line: bytes) -> bool:
    is_another = _PREFIX.match(line) or b"=" in line.rstrip(b"=")
    return not is_another and values.is_generated(line)


def _private_keys(raw: bytes) -> Iterator[Secret]:
    """Finds a whole private key, or the first or the last lines of one."""
    for opening in _KEY_BEGINS.finditer(raw):
        next_mark = raw.find(b"-----", opening.end(), opening.end() + _LONGEST_KEY)
        closing = _KEY_ENDS.match(raw, next_mark) if next_mark >= 0 else None
        if closing and re.search(rb"[A-Za-z0-9+/]{20}", raw[opening.end() : next_mark]):
            yield Secret(opening.start(), closing.end(), "private key")
        elif body := _KEY_BODY.match(raw, opening.end()):
            yield Secret(opening.start(), body.end(), "private key")
    done = 0
    for closing in _KEY_ENDS.finditer(raw):
        *lines, last = raw[done : closing.start()].split(b"\n")
        start = closing.start() - len(last)
        is_key = [bool(_KEY_LINE.fullmatch(line[:JUDGED_BYTES])) for line in lines]
        if len(lines) > 1 and is_key[-2]:
            is_key[-1] = True  # the last line may be short
        while is_key and is_key.pop():
            start -= len(lines.pop()) + 1
        if start < closing.start() - len(last):
            yield Secret(start, closing.end(), "private key")
        done = closing.end()
