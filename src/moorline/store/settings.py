"""These are the single values that a store keeps in its `settings` table. The keys are part of the
format.
"""

from typing import Generic, NamedTuple, TypeVar

Value = TypeVar("Value", int, float, str)


class Setting(NamedTuple, Generic[Value]):
    key: str
    default: Value


# In both kinds of store.
LAST_EVENT = Setting("last event", 0)  # in history.db the highest id used, in notes.db reserved
ERASURES = Setting("erasures", 0)  # work that was prepared before it rose must start over
PATTERNS = Setting("patterns", "1")  # starts with the last `secrets.VERSION` applied to it all
UNSCRUBBED = Setting("unscrubbed", 0)  # 1 while erased bytes may still lie in the file

# In notes.db.
LAST_NOTE = Setting("last note", 0)
FORGOTTEN_UNTIL = Setting("forgotten until", 0.0)
LISTED_UNTIL = Setting("listed until", 0.0)  # the same, if what was forgotten is listed by key
APPROVALS = Setting("approvals", "[]")

# In history.db.
INDEXED = Setting("indexed", 0)  # every event up to this id is in the word and name indexes
PASSAGES = Setting("passages", 0)  # how many the index of passages holds
INDEX_VERSION = Setting("index version", 0)
FINDINGS_METHOD = Setting("findings method", "")  # a fingerprint of how sessions were studied
EMBEDDER = Setting("embedder", "")
SCOPE = Setting("scope", "")  # a fingerprint of what decides which transcripts are the project's
FULL_LOOK = Setting("full look", 0.0)  # when a hook last looked at every transcript
RETENTION_APPLIED = Setting("retention applied", 0.0)  # the horizon that was last applied
EXPIRED_UNTIL = Setting("expired until", 0.0)
