"""A rollout's first record says where its thread ran, and who began it."""

import re

from moorline.hosts import jsonl
from moorline.hosts.base import field
from moorline.hosts.jsonl import Record


def session_meta(path: str) -> Record:
    first = next(jsonl.head(path, 1), {})
    return (
        first["payload"]
        if first.get("type") == "session_meta" and isinstance(first.get("payload"), dict)
        else {}
    )


def is_scripted(meta: Record) -> bool:
    """Says whether `codex exec` began it. The SDK runs that too, but people type in its apps."""
    return meta.get("source") == "exec" and not field(meta, "originator").startswith("codex_sdk")


def is_approval_review(meta: Record) -> bool:
    """Says whether Codex began it to judge another thread's call. It only repeats that thread.

    Its source is such as `{"subagent": {"other": "guardian"}}`.
    """
    source = str(meta.get("source"))
    if "thread_spawn" in source or not re.search("subagent|internal", source):
        return False
    return re.search("guardian|approval", source + field(meta, "thread_source")) is not None


def parent_of(meta: Record) -> str:
    source = meta.get("source")
    if not isinstance(source, dict) or "subagent" not in source:
        return ""
    try:
        return str(source["subagent"]["thread_spawn"]["parent_thread_id"])
    except jsonl.MALFORMED:
        return field(meta, "parent_thread_id") or "unknown"
