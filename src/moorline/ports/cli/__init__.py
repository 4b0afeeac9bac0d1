"""This package is the command line, with a file for each command or group of commands.

Exit status 0 is done (also when nothing was found), 1 refused or failed, 2 usage.
"""

import keyword
from collections.abc import Iterator, Mapping
from importlib import import_module
from itertools import chain

import click

from moorline import __version__
from moorline.ports.cli.shared import Group, json_option

_SUMMARY_CHARS = 66  # with the name before it, a line of --help fits in 80 columns
_SECTIONS = {
    "Every day": ["search", "sessions", "show", "brief", "note"],
    "Set up": ["install", "uninstall", "doctor", "selftest", "completion"],
    "Look deeper": ["blame", "resolve", "read", "context", "check", "relay", "ask"],
    "Maintain": ["sync", "dream", "sweep"],
    "Inspect": ["view", "stats", "replay", "audit"],
    "Govern": ["project", "trust", "forget", "redact"],
    "Move": ["export", "import", "backup", "restore", "merge"],
    "For hosts": ["hook", "mcp"],
}
_SHARED_FILES = {"blame": "sessions", "restore": "backup", "uninstall": "install"}


class _Commands(Mapping[str, click.Command]):
    """A command is the function of its name in the file of its name, imported when it is used."""

    def __getitem__(self, name: str) -> click.Command:
        if name not in list(self):
            raise KeyError(name)
        if keyword.iskeyword(name):
            name += "_"
        module = import_module(f"{__name__}.{_SHARED_FILES.get(name, name)}")
        command: click.Command = getattr(module, name)
        return command

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(_SECTIONS.values())

    def __len__(self) -> int:
        return sum(map(len, _SECTIONS.values()))


class _Sectioned(Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in _SECTIONS.items():
            commands = [self.commands[name] for name in names]
            rows = [(f"{one.name:10}", one.get_short_help_str(_SUMMARY_CHARS)) for one in commands]
            with formatter.section(title):
                formatter.write_dl(rows)


@click.group(
    cls=_Sectioned,
    commands=_Commands(),
    example="selftest",
    invoke_without_command=True,
    subcommand_metavar="[COMMAND [ARGS]...]",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="moorline %(version)s")
@json_option
@click.pass_context
def cli(context: click.Context, as_json: bool) -> None:
    """Memory for coding agents: the user's words, the agent's notes and its names, kept outside
    the context.

    With no command, it says where things stand.
    """
    if not context.invoked_subcommand:
        from moorline.ports.cli import status  # other commands have no use for the hosts' wiring

        status.show(as_json)
    elif as_json:
        raise click.UsageError("Put --json after the command.")
