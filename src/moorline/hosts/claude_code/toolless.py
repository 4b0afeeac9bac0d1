"""This module runs Claude Code as a plain model, with our prompt and nothing of the user's."""

import json

from moorline.hosts.base import ModelCommand

# These are variables and not options, since an older version stops at an option that it lacks.
_VARIABLES = {
    "CLAUDE_CODE_SAFE_MODE": "1",  # no plugins, agents or output styles
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # "@path" in stored text would attach that file
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_DISABLE_ENVIRONMENT_INFO": "1",
}


def command() -> ModelCommand:
    settings = {
        "disableAllHooks": True,
        "autoMemoryEnabled": False,
        "language": "",
        "env": _VARIABLES,  # the `env` of the user's settings would override the environment
    }
    arguments = [
        *("--print", "--no-session-persistence", "--disable-slash-commands"),
        *("--tools", "", "--strict-mcp-config"),
        *("--settings", json.dumps(settings)),
        *("--system-prompt", "Follow the instructions that open the message."),
    ]
    return ModelCommand(arguments, _VARIABLES)
