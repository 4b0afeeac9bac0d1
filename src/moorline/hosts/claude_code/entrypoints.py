"""Claude Code's entry point says whether a person or a script started a session."""

import os

# `claude -p` and the GitHub action. The SDKs have other names, and people type in their apps.
SCRIPTED = ("sdk-cli", "claude-code-github-action")


def is_scripted() -> bool:
    """Says whether the host that started this hook was run by a script."""
    if entrypoint := os.environ.get("CLAUDE_CODE_ENTRYPOINT"):
        return entrypoint in SCRIPTED
    return os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "0"
