"""This module writes docs/reference.md from the code: run `python -m tests.support.reference`."""

import inspect
import re
import tempfile

import click

import moorline
from moorline.operations.search_options import OPTIONS
from moorline.ports.cli import cli
from moorline.ports.mcp.tools import TOOLS
from tests.support.world import REPOSITORY, World

REFERENCE = REPOSITORY / "docs/reference.md"
GROUPS = (
    "notes",
    "recall",
    "brief",
    "history",
    "projects",
    "forget",
    "ask",
    "dreams",
    "exchange",
    "upkeep",
)


def commands(command=cli, path="moorline"):
    found = {path: command}
    for name, child in getattr(command, "commands", {}).items():
        found |= commands(child, f"{path} {name}")
    return found


def _signature(function):
    signature = inspect.signature(function)
    shown = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    if "options" in signature.parameters and function.__name__ == "search":
        keyword = inspect.Parameter.KEYWORD_ONLY
        shown[-1:] = [inspect.Parameter(name, keyword, default="") for name in OPTIONS]
    return re.sub(
        r"<function .*?>",
        "…",
        str(signature.replace(parameters=shown, return_annotation=signature.empty)),
    )


def methods(world):
    with world.open() as memory:
        found = {"memory.ask": memory.ask.__call__}
        for group in GROUPS:
            members = inspect.getmembers(getattr(memory, group), inspect.ismethod)
            found |= {
                f"memory.{group}.{name}": method
                for name, method in members
                if not name.startswith("_")
            }
        return found


def page(world):
    lines = [
        "# Reference",
        "",
        "Written by `python -m tests.support.reference`; a test keeps it true.",
        "",
        "## Commands",
        "",
    ]
    lines += [
        "Every command takes `-C DIR` to choose the project. Exit "
        "status 0 is done, 1 refused or failed, 2 usage."
    ]
    for path, command in list(commands().items())[1:]:
        context = click.Context(command)
        usage = " ".join(
            [path, *(piece for p in command.params for piece in p.get_usage_pieces(context))]
        )
        lines += ["", f"### `{usage}`", "", " ".join(command.help.split()), ""]
        options = [
            p.get_help_record(context)
            for p in command.params
            if isinstance(p, click.Option) and p.opts != ["-C"]
        ]
        lines += [f"- `{flags}`: {' '.join(about.split())}" for flags, about in options]
        lines += [*([""] if options else []), f"Example: `{command.example}`"]
    lines += [
        "",
        "## MCP tools",
        "",
        "Required arguments are in bold. A bare number as an id means a note.",
        "",
    ]
    lines += ["| Tool | Arguments | Does |", "| --- | --- | --- |"]
    for tool in TOOLS.listing():
        schema = tool["inputSchema"]
        arguments = [
            f"**{name}**" if name in schema.get("required", ()) else name
            for name in schema["properties"]
        ]
        lines.append(f"| `{tool['name']}` | {', '.join(arguments)} | {tool['description']} |")
    lines += [
        "",
        "## Python",
        "",
        f"`moorline` exports {', '.join(f'`{name}`' for name in moorline.__all__)}.",
        "",
    ]
    lines += ["With `memory = moorline.open(folder)`:", ""]
    for name, method in methods(world).items():
        about = " ".join((inspect.getdoc(method) or "").split())
        lines.append(f"- `{name}{_signature(method)}` {about}".strip())
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        REFERENCE.write_text(page(World(scratch)), "utf-8")
