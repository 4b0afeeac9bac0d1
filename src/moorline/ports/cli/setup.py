"""Commands that check the installation, and those that hosts and shells run."""

import contextlib
import os

import click

from moorline.operations import known_hosts
from moorline.ports.cli.history import replay_table
from moorline.ports.cli.shared import command, folder, json_option, report, say, styled
from moorline.text.budget import size, visible

_COLOURS = {"ok": "green", "warn": "yellow", "fail": "red"}


@command("doctor --repair")
@click.option("--repair", is_flag=True, help="Set damaged files aside, and rebuild the indexes.")
@json_option
def doctor(repair: bool, as_json: bool) -> None:
    """Check the policy, trust, stores and each host."""
    from moorline.operations.doctor import examine

    findings = list(examine(folder(), repair=repair))
    if as_json:
        report(as_json, {"findings": findings}, "")
    else:
        for status, subject, detail in findings:
            label = styled(f"{status:4}", _COLOURS[status])
            click.echo(f"{label}  {subject:15} {visible(detail)}")
    if any(finding.status == "fail" for finding in findings):
        raise click.exceptions.Exit(1)


@command("selftest")
@json_option
def selftest(as_json: bool) -> None:
    """Show the whole job on a sample session, in a temporary folder."""
    from moorline.operations import selftest

    summary, card, seconds, checks, compactions = selftest.run()
    if as_json:
        data = {"checks": checks, "card": card, "seconds": seconds, "compactions": compactions}
        report(as_json, data, "")
    else:
        say(f"A sample session was compacted, and its summary said only:\n\n  {summary}\n")
        cost = f"{size(card):,} bytes, the first in {seconds * 1000:.0f} ms"
        say(f"moorline's two hooks added these {cost}:\n")
        say("\n".join(f"  {line}".rstrip() for line in card.splitlines()))
        say(f"\n{replay_table(compactions)}\n")
        for label, passed in checks.items():
            say(f"{'ok  ' if passed else 'FAIL'}  {label}")
        say(
            "\nThe sample is made up; `moorline replay` measures your own history. "
            "Next: `moorline install`."
        )
    if not all(checks.values()):
        raise click.exceptions.Exit(1)


@command('eval "$(moorline completion bash)"')
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that completes commands in your shell."""
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer
    root = click.get_current_context().find_root().command
    click.echo(completer(root, {}, "moorline", "_MOORLINE_COMPLETE").source())


@command("moorline hook claude-code < payload.json")
@click.argument("host")
@click.option(
    "--part",
    type=click.Choice(["1", "2"]),
    help="Give one of the card's two parts. Without it, the best card that fits one hook.",
)
def hook(host: str, part: str | None) -> None:
    """Answer a host's SessionStart hook. It always exits 0."""
    from moorline.ports import hook

    with contextlib.chdir(folder()):
        hook.run([host, "--part", part] if part else [host])


@command("mcp")
def mcp() -> None:
    """Serve the MCP tools on standard input and output."""
    from moorline.ports.mcp import serve

    if folder() != os.curdir:
        os.environ[known_hosts.PROJECT_VARIABLE] = os.path.abspath(folder())
    with contextlib.chdir(folder()):
        serve()
