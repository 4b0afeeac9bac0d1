"""This module decodes a call's arguments, as its tool declares them."""

from typing import Annotated, Any

import msgspec

from moorline.errors import Invalid
from moorline.ports.mcp.declaration import Parameter, Tool

_INTEGER_LIMIT = 10**18  # within what SQLite can bind
_Integer = Annotated[int, msgspec.Meta(gt=-_INTEGER_LIMIT, lt=_INTEGER_LIMIT)]


def decode(tool: Tool, arguments: dict[str, Any]) -> dict[str, Any]:
    """Returns the arguments that the tool declares. Others, such as engram's own, are ignored."""
    arguments = _in_our_spelling(arguments)
    decoded, missing = {}, []
    for parameter in tool.parameters:
        value = arguments.get(parameter.name)
        if value is not None:
            decoded[parameter.name] = _converted(parameter, value)
        elif parameter.required:
            missing.append(parameter.name)
    if missing:
        raise Invalid(f"{tool.name} needs {' and '.join(missing)}", "Call it again with that")
    return decoded


def _in_our_spelling(arguments: dict[str, Any]) -> dict[str, Any]:
    """Newer releases of engram say `observation` for `content`, and `global` for `personal`."""
    respelled = {"content": arguments.get("observation"), **arguments}
    if respelled.get("scope") == "global":
        respelled["scope"] = "personal"
    return respelled


def _converted(parameter: Parameter, value: Any) -> Any:
    """Models write 7 for "7", "7" for 7, and "x" for ["x"]; each has one meaning."""
    if parameter.type == list[str]:
        items = value if isinstance(value, list) else [value]
        value = [_number_as_text(item) for item in items]
    else:
        value = _number_as_text(value)
    wanted = _Integer if parameter.type is int else parameter.type
    try:
        return msgspec.convert(value, wanted, strict=False)
    except (msgspec.ValidationError, UnicodeError):
        raise Invalid(f"`{parameter.name}` has the wrong form", _remedy(parameter)) from None


def _number_as_text(value: Any) -> Any:
    if type(value) is float and value.is_integer():
        return str(int(value))
    if type(value) in (int, float):
        return str(value)
    return value


def _remedy(parameter: Parameter) -> str:
    if parameter.choices:
        return f"Give {' or '.join(parameter.choices)}"
    if parameter.type == list[str]:
        return "Give a list of plain strings"
    return f"Give a plain {parameter.schema()['type']}"
