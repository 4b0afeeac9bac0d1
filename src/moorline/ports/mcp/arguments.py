"""Whether a tool may be called, and with what."""

import re
from typing import Any

from moorline.errors import Invalid
from moorline.gateway import allowlist
from moorline.gateway.door import Access
from moorline.ports.mcp.schemas import TOOLS

_SCHEMAS = {tool["name"]: tool["inputSchema"] for tool in TOOLS}


def admitted(access: Access, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
    allowlist.admit(access, tool, str(arguments.get("project") or ""), _SCHEMAS)
    # Newer engram's spellings.
    arguments = {"content": arguments.get("observation"), **arguments}
    if arguments.get("scope") == "global":
        arguments["scope"] = "personal"
    return _checked(tool, arguments)


def _checked(tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments that the tool declares. Others, such as engram's own, are ignored."""
    schema = _SCHEMAS[tool]
    given = {
        name: arguments[name] for name in schema["properties"] if arguments.get(name) is not None
    }
    if missing := [name for name in schema.get("required", ()) if name not in given]:
        raise Invalid(f"{tool} needs {' and '.join(missing)}", "Call it again with that")
    return {
        name: _coerced(name, value, schema["properties"][name]) for name, value in given.items()
    }


def _coerced(name: str, value: Any, schema: dict[str, Any]) -> Any:
    """Models write 7 for "7", and "x" for ["x"]; each has one meaning."""
    if schema["type"] == "array":
        return [
            _coerced(name, item, schema["items"])
            for item in (value if isinstance(value, list) else [value])
        ]
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    if type(value) in (str, int, float) and text in schema.get("enum", [text]):
        if schema["type"] == "string":
            return text
        if re.fullmatch(r"-?[0-9]{1,18}", text):
            return int(text)
    raise Invalid(
        f"`{name}` has the wrong form",
        f"Give {' or '.join(schema.get('enum', ['a plain ' + schema['type']]))}",
    )
