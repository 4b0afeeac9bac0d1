"""The command line.

Exit status 0 is done (also when nothing was found), 1 refused or failed, 2 usage.
"""

import click

from moorline import __version__
from moorline.ports.cli import (
    brief,
    curating,
    exchange,
    governing,
    history,
    installing,
    merging,
    notes,
    recall,
    redacting,
    sessions,
    setup,
)
from moorline.ports.cli.shared import Group, json_option

_SUMMARY_CHARS = 66  # with the name before it, a line of --help fits in 80 columns
_SECTIONS: dict[str, list[click.Command]] = {
    "Set up": [
        installing.install,
        installing.uninstall,
        setup.doctor,
        setup.selftest,
        setup.completion,
    ],
    "Recall": [
        recall.search,
        sessions.sessions,
        sessions.show,
        sessions.blame,
        recall.resolve,
        recall.read,
        brief.brief,
        recall.context,
        recall.check,
        recall.relay,
        recall.ask,
    ],
    "Keep": [notes.note, history.sync, curating.dream, curating.sweep],
    "Inspect": [history.view, history.stats, history.replay, governing.audit],
    "Govern": [governing.project, governing.trust, governing.forget, redacting.redact],
    "Move": [exchange.export, exchange.import_, exchange.backup, exchange.restore, merging.merge],
    "For hosts": [setup.hook, setup.mcp],
}


class _Sectioned(Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in _SECTIONS.items():
            rows = [(f"{one.name:10}", one.get_short_help_str(_SUMMARY_CHARS)) for one in commands]
            with formatter.section(title):
                formatter.write_dl(rows)


@click.group(
    cls=_Sectioned,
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


for _commands in _SECTIONS.values():
    for _command in _commands:
        cli.add_command(_command)
