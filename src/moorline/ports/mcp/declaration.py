"""A tool is one typed function. Its schema, its checking and its place on the allow-list follow.

The early handshake lists the tools, so this module imports nothing that is slow to load.
"""

from collections.abc import Callable
from types import UnionType
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

from moorline import tool_names
from moorline.records import Note

if TYPE_CHECKING:
    from moorline.operations.tool_calls import Admitted

ToolFunction = Callable[..., str]

_PLAIN_SCHEMAS: dict[Any, dict[str, Any]] = {
    str: {"type": "string"},
    int: {"type": "integer"},
    list[str]: {"type": "array", "items": {"type": "string"}},
}


class Call:
    """A tool's function is given a call, through which it reaches the caller's memory."""

    def __init__(self, admitted: "Admitted", revisions: dict[str, int]) -> None:
        self.memory = admitted.memory
        self.gap = ""  # why history was incomplete, for a tool whose own text does not say
        self._admitted = admitted
        self._revisions = revisions

    def remember_revision(self, note: Note) -> None:
        self._revisions[note.uuid] = note.revision

    def revision_seen(self, pointer: str) -> int | None:
        """Returns the revision that this client last saw, which engram's mem_update omits."""
        return self._revisions.get(self._admitted.note_uuid(pointer))


class Parameter(NamedTuple):
    name: str
    type: Any  # str, int, list[str] or a Literal of strings
    description: str
    required: bool

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.type) if get_origin(self.type) is Literal else ()

    def schema(self) -> dict[str, Any]:
        if self.choices:
            schema = {"type": "string", "enum": list(self.choices)}
        else:
            schema = dict(_PLAIN_SCHEMAS[self.type])
        if self.description:
            schema["description"] = self.description
        return schema


class Tool(NamedTuple):
    name: str
    description: str
    parameters: tuple[Parameter, ...]
    function: ToolFunction

    def listing(self) -> dict[str, Any]:
        """Returns the tool's entry in `tools/list`."""
        properties = {parameter.name: parameter.schema() for parameter in self.parameters}
        schema: dict[str, Any] = {"type": "object", "properties": properties}
        if required := [parameter.name for parameter in self.parameters if parameter.required]:
            schema["required"] = required
        only_reads = self.name in tool_names.READING
        hints = {"readOnlyHint": only_reads, "openWorldHint": False}
        if not only_reads:
            hints["destructiveHint"] = False
        return {
            "name": self.name,
            "description": self.description,
            "inputSchema": schema,
            "annotations": hints,
        }


class Toolbox(dict[str, Tool]):
    """A toolbox holds tools by name, in the order of their declaration."""

    def declare(
        self, description: str, *, options: dict[str, str] | None = None
    ) -> Callable[[ToolFunction], ToolFunction]:
        """Make a function a tool.

        The function takes a `call`, then the tool's arguments by keyword. One with no default is
        required, and `Annotated[type, "text"]` describes one to the model. `options` names and
        describes further strings, which the function takes as `**options`.
        """

        def add(function: ToolFunction) -> ToolFunction:
            name = function.__name__
            parameters = _parameters(function)
            for option, hint in (options or {}).items():
                parameters += (Parameter(option, str, hint, required=False),)
            self[name] = Tool(name, description, parameters, function)
            return function

        return add

    def listing(self) -> list[dict[str, Any]]:
        return [tool.listing() for tool in self.values()]


def _origin(annotation: Any) -> object:
    """Calls `get_origin`, without the overloads that mypy misreads for an `Any`."""
    return get_origin(annotation)


def _parameters(function: ToolFunction) -> tuple[Parameter, ...]:
    defaults = function.__kwdefaults__ or {}
    parameters = []
    for name, annotation in function.__annotations__.items():
        if name in ("call", "options", "return"):
            continue
        description = ""
        if _origin(annotation) is Annotated:
            annotation, description = get_args(annotation)
        # Some hosts reject a union in a schema, so `T | None` is listed as an optional T.
        if _origin(annotation) in (Union, UnionType):
            annotation, _ = get_args(annotation)
        parameters.append(Parameter(name, annotation, description, name not in defaults))
    return tuple(parameters)
