"""Rule 9: what the user has retracted comes back only by the user's own hand."""

import re

from moorline.errors import Refused
from moorline.gateway import authorship
from moorline.gateway.door import Access
from moorline.records import Note
from moorline.text import likeness, sentences

# The share of their words that two statements need in common to be one claim. It is lower where
# the title or the topic key already says that the subject is the same.
_SAME_CLAIM = 0.6
_SAME_CLAIM_ON_ONE_SUBJECT = 0.4
_TELLING_WORDS = 3  # fewer may well occur in a longer statement by chance
_STEM_LETTERS = 6  # "commit" and "committing" are one word, and so are "indent" and "indentation"
_REJECTED = re.compile(r"(?i)\b(?:not|never|instead of|rather than|over) (?:use |the )?(\w+)")
_SWEPT = "swept"  # retracted for being unused or stale, which does not say that it is wrong


def check(access: Access, current: Note | None, new: Note) -> None:
    """Refuse `new` if it brings back the claim of a note that the user retracted."""
    if new.status != "active":
        return
    is_in_use = current is not None and current.status == "active"
    for store in (access.notes, access.personal):
        for retracted in store.retracted():
            if retracted.change == _SWEPT or not _repeats(new, retracted):
                continue
            if current and is_in_use and _repeats(current, retracted):
                continue  # the user retracted a duplicate, and kept this one
            if retracted.uuid == new.uuid and new.updated > retracted.updated:
                continue  # a teammate has restored it since
            if authorship.set_by_user(access, store, retracted, lambda note: note.status):
                raise Refused(
                    "authorship",
                    f"The user retracted {retracted.pointer} on {retracted.updated[:10]}, "
                    "and this says the same",
                    "If it holds after all, the user can run "
                    f"`moorline note revert {retracted.pointer}`",
                )


def _repeats(new: Note, old: Note) -> bool:
    """Whether `new` makes the claim of `old`, as a whole or in one of its sentences."""
    is_one_subject = new.title.casefold() == old.title.casefold()
    is_one_subject |= bool(new.topic_key) and new.topic_key == old.topic_key
    share = _SAME_CLAIM_ON_ONE_SUBJECT if is_one_subject else _SAME_CLAIM
    if len(old.content.split()) == 1 and old.content.isascii() and not is_one_subject:
        return False  # a bare value, such as "8421", is a claim only about its title
    parts = dict.fromkeys([new.content, new.title, *sentences.sentences(new.content)])
    return any(_same_claim(part, old.content, share) for part in parts)


def _same_claim(new: str, old: str, share: float) -> bool:
    """A correction is another claim: it denies the old one, or changes its number or its choice."""
    if new == old:
        return True
    one, other = _statement(new), _statement(old)
    if (one.denies, one.numbers) != (other.denies, other.numbers):
        return False
    shared = one.words & other.words
    if not shared or likeness.contradicts(one, other):
        return False
    rejected, rejected_before = _rejected(new), _rejected(old)
    if (rejected - rejected_before) & shared and (rejected_before - rejected) & shared:
        return False  # "npm, not pnpm" has the words of "pnpm, not npm"
    is_padded = len(shared) >= _TELLING_WORDS and likeness.repeats(one, other, share / 2)
    if is_padded and shared == other.words:
        return True
    return likeness.share_in_common(one.words, other.words) >= share


def _statement(text: str) -> likeness.Statement:
    said = likeness.statement(text)
    return said._replace(words=frozenset(word[:_STEM_LETTERS] for word in said.words))


def _rejected(text: str) -> frozenset[str]:
    return _statement(" ".join(_REJECTED.findall(text))).words
