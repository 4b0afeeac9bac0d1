"""A rollout's first record says where its thread ran, and who began it."""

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


def parent_of(meta: Record) -> str:
    source = meta.get("source")
    if not isinstance(source, dict) or "subagent" not in source:
        return ""
    try:
        return str(source["subagent"]["thread_spawn"]["parent_thread_id"])
    except jsonl.MALFORMED:
        return field(meta, "parent_thread_id") or "unknown"
