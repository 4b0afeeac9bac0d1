"""This module tells what a name says about its value."""

import re
from enum import Enum
from functools import lru_cache
from typing import NamedTuple


class Says(Enum):
    PASSWORD = "a person may have chosen it"
    GENERATED = "it is a secret that a program made"
    PERHAPS = "it is a key of some kind"


class Name(NamedTuple):
    start: int
    end: int
    text: bytes
    kind: str
    says: Says


_NAME_BYTES = 60
_OTHER_LANGUAGES = {
    "password": """contraseña contrasena clave senha kennwort wachtwoord hasło heslo jelszó lösenord
        salasana şifre parola sandi khẩu пароль κωδικός 密码 密碼 口令 パスワード 暗証番号 비밀번호
        비번 암호 पासवर्ड รหัสผ่าน סיסמ المرور""",
    "key": "clé chave chiave schlüssel ключ токен секрет 密钥 秘钥 金鑰 令牌 トークン キー 토큰 키",
}
_FOREIGN = {
    spelling.encode().lower(): kind
    for kind, words in _OTHER_LANGUAGES.items()
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
    if word.isascii() or not spelling.isupper()
}
_ENGLISH_STEMS = (b"pass", b"pw", b"secret", b"token", b"key", b"auth", b"cred", b"bearer", b"psk")
ASCII_STEMS = (*_ENGLISH_STEMS, *(stem for stem in _FOREIGN if stem.isascii()))
_ASCII = bytes(range(128))
_OTHER_STEMS = {stem: stem.translate(None, _ASCII) for stem in _FOREIGN if not stem.isascii()}

# A word of a name: the kind of secret that it tells of, and how surely.
_CUES = (
    (r"\w*pass(?:word|wort|wd|phrase|code)|\w*pwd|pw|passe|psk", "password", Says.PASSWORD),
    (r"(?:db|pg|ssh|smtp|require|store|key|user|admin|root)?pass", "password", Says.PASSWORD),
    (r"\w*secret", "secret", Says.GENERATED),
    (r"\w*token|bearer", "token", Says.GENERATED),
    (r"(?:api|access|secret|private|account|auth|app|license)keys?", "API key", Says.GENERATED),
    (r"credentials?|creds|authorization|masterauth", "credential", Says.GENERATED),
    (r"keys?|auth", "key", Says.PERHAPS),
)
_CUE = re.compile("|".join(f"({pattern})" for pattern, _, _ in _CUES))


def _set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Before "key", these make it a secret.
_OF_A_SECRET = _set_of(
    """api access secret private account signing encryption master auth app license licence
    client service subscription admin shared session hmac jwt"""
)
# Anywhere before a cue, these make it no secret.
_OF_NO_SECRET = _set_of(
    """public pub publishable primary foreign partition sort cache idempotency dedup lock routing
    object row map page next continuation cursor sync site host gpg render compiler first second
    max min num has is recv receive send list delete edit lsign"""
)
# After a cue, these make the value something about the secret.
_ABOUT = _set_of(
    """id ids name names file path dir url uri endpoint type kind length len size count limit min
    max hash hashed digest sha fingerprint field label header prefix pattern regex policy ttl
    timeout expiry expires expiration at version format algorithm alg method mode provider ref arn
    env var error message hint placeholder input class enabled required stdin command reset strength
    re regexp hasher hashers hashing scheme validator validators backend strategy
    encoder rounds usage address user username domain host issuer audience scope selector rate"""
)
_TAIL = re.compile(rb"\w{0,40}(?:[.-][A-Za-z]\w{0,20}){0,3}")
_DIFF_MARK = re.compile(rb"(?:^|(?<=[\n\t\x92]))\d*-(?=[A-Za-z])")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_NAME_CHARACTERS = bytes(range(48, 58)) + bytes(range(65, 91)) + bytes(range(97, 123)) + b"_.-"


def stems_in(lower: bytes, held: set[bytes]) -> list[bytes]:
    """`held` has those of `ASCII_STEMS` that are in the text."""
    stems = [stem for stem in ASCII_STEMS if stem in held]
    if not lower.isascii():
        # Most such text has only a few arrows or dashes, and those are quick to look through.
        foreign = lower.translate(None, _ASCII)
        stems += [stem for stem, part in _OTHER_STEMS.items() if foreign.find(part) >= 0]
    return stems


def name_at(raw: bytes, start: int, end: int) -> Name | None:
    """Returns the name that holds this stem, if it says that its value may be secret."""
    if kind := _FOREIGN.get(raw[start:end].lower()):
        says = Says.PASSWORD if kind == "password" else Says.GENERATED
        return Name(start, end, raw[start:end], kind, says)
    before = raw[max(start - _NAME_BYTES, 0) : start]
    start -= len(before) - len(before.rstrip(_NAME_CHARACTERS))
    tail = _TAIL.match(raw, end)
    assert tail
    if mark := _DIFF_MARK.match(raw, start):
        start = mark.end()
    text = raw[start : tail.end()]
    if meaning := _meaning(text):
        return Name(start, tail.end(), text, *meaning)
    return None


def words_of(text: bytes) -> list[str]:
    return [word.lower() for word in _WORD.findall(text.decode(errors="replace"))]


@lru_cache(maxsize=4_096)
def _meaning(name: bytes) -> tuple[str, Says] | None:
    if name in (b"PWD", b"OLDPWD", b"PASS"):  # the shell's folder; a test's verdict
        return "password", Says.PERHAPS
    words = words_of(name)
    for place in reversed(range(len(words))):
        if cue := _CUE.fullmatch(words[place]):
            assert cue.lastindex
            _, kind, says = _CUES[cue.lastindex - 1]
            return _qualified(kind, says, set(words[:place]), set(words[place + 1 :]))
    return None


def _qualified(kind: str, says: Says, before: set[str], after: set[str]) -> tuple[str, Says] | None:
    if after & _ABOUT:
        return None
    if says is Says.PERHAPS and before & _OF_A_SECRET:
        return "API key", Says.GENERATED
    if before & _OF_NO_SECRET and kind != "secret" and "password" not in kind:
        return None
    return kind, says
