"""The public surface, described from the code.

`python -m tests.support.surface` rewrites what is derived from it.
"""

import ast
import inspect
import re
import tempfile

import click

import moorline
from moorline.gateway.policy import Policy
from moorline.ports.cli import cli
from moorline.ports.mcp.tools import TOOLS
from tests.support.transcripts import Claude
from tests.support.world import REPOSITORY, World

SNAPSHOT, REFERENCE = REPOSITORY / "tests/fixtures/surface.txt", REPOSITORY / "docs/reference.md"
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
_REPORTS = """note add T [[n9]] --evidence RefundLedger|note list|note show n1
|note edit n1 --title U
|search RefundLedger|resolve RefundLedger|read n1|read h1|check
|relay RefundLedger|context|sync|sessions|stats|replay
|audit --limit 1|doctor|project show|project list|dream|dream show
|dream approve|dream undo|sweep|import ../note.md|forget note n2|"""


def commands(command=cli, path="moorline"):
    found = {path: command}
    for name, child in getattr(command, "commands", {}).items():
        found |= commands(child, f"{path} {name}")
    return found


def _key_paths(value, path):
    if isinstance(value, list):
        return {found for item in value for found in _key_paths(item, f"{path}[]")}
    if isinstance(value, dict):
        return {
            found
            for key, item in value.items()
            for found in (f"{path}.{key}", *_key_paths(item, f"{path}.{key}"))
        }
    return set()


def _signature(function):
    signature = inspect.signature(function)
    shown = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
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


def surface(world):
    """One line for each thing that a program may rely on."""
    lines = {f"policy {name}" for name in Policy._fields}
    for path, command in commands().items():
        lines |= {
            f"cli {path}",
            *(f"cli {path} {option}" for parameter in command.params for option in parameter.opts),
        }
    for tool in TOOLS.listing():
        schema = tool["inputSchema"]
        lines.add(f"mcp {tool['name']} requires {schema.get('required', [])}")
        lines |= {
            f"mcp {tool['name']} {name}: {about['type']} {about.get('enum', '')}".strip()
            for name, about in schema["properties"].items()
        }
    for name in moorline.__all__:
        lines |= {
            f"python {name}",
            *(
                f"python {name}.{field}"
                for field in getattr(getattr(moorline, name), "_fields", ())
            ),
        }
    lines |= {f"python {name}{_signature(method)}" for name, method in methods(world).items()}
    world.policy("allow_scripts = true")
    world.write("note.md", "text")
    Claude(world).user("Write RefundLedger").create("a.py", "class RefundLedger: ...").compact(
        "Use RefundLedger."
    ).save()
    for report in map(str.split, _REPORTS.split("|")):
        name = max(
            (path for path in commands() if f"moorline {' '.join(report)} ".startswith(f"{path} ")),
            key=len,
        )
        lines |= _key_paths(world.json(*report), f"json {name} ")
    return "".join(f"{line}\n" for line in sorted(lines))


def missing(promised, current):
    """The promised lines that no longer hold. A method may gain optional keyword parameters,
    and a parameter or a tool's argument may become optional.
    """
    signatures = dict(line.split("(", 1) for line in current if line.startswith("python memory."))
    required = dict(line.split(" requires ") for line in current if " requires " in line)

    def still_holds(line):
        tool, requires, names = line.partition(" requires ")
        if requires and tool in required:
            return set(ast.literal_eval(required[tool])) <= set(ast.literal_eval(names))
        name, _, old = line.partition("(")
        if name not in signatures:
            return line in current
        new = signatures[name]
        for parameter in re.findall(r"(?:^|, )(\w+)(?=[,)])", old):  # each that had no default
            new = re.sub(rf"\b{parameter}=None", parameter, new)
        kept, added = new[: len(old) - 1], new[len(old) - 1 : -1]
        optional = all("=" in part or part in ("", "*") for part in added.split(", "))
        return kept == old[:-1] and optional

    return [line for line in promised if not still_holds(line)]


def reference(world):
    lines = [
        "# Reference",
        "",
        "Written by `python -m tests.support.surface`; a test keeps it true.",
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
        made = World(scratch)
        REFERENCE.write_text(reference(made))
        lines = surface(made).splitlines()
        if gone := missing(SNAPSHOT.read_text("utf-8").splitlines(), lines):
            raise SystemExit("\n".join(["These would leave the public surface:", *gone]))
        SNAPSHOT.write_text("".join(f"{line}\n" for line in lines))
