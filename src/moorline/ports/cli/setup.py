"""Commands that connect moorline to hosts and check the result."""

import contextlib
from typing import TYPE_CHECKING

import click

from moorline import hosts
from moorline.errors import NotFound
from moorline.gateway import consent
from moorline.gateway.door import Gate
from moorline.operations import projects
from moorline.ports.cli import history
from moorline.ports.cli.shared import command, folder, json_option, report, say, styled, warn
from moorline.text.budget import counted, visible

if TYPE_CHECKING:
    from moorline.operations.installing import Plan

_hosts = click.argument(
    "names", metavar="[HOST]...", nargs=-1, type=click.Choice(list(hosts.HOSTS))
)
_dry_run = click.option(
    "--dry-run", is_flag=True, help="Show what would change, and change nothing."
)
_PRIVACY = (
    "moorline copies your prompts and your agents' output to {}. The copy is redacted but not encrypted,\n"
    "and outlives the hosts' own deletion. A project is archived when an agent next starts in it, unless you run\n"
    "`moorline project off` there."
)


@command("install --dry-run")
@_hosts
@_dry_run
@click.option(
    "--allow-tools/--no-allow-tools",
    default=None,
    help="Let the tools run without a prompt at each call.",
)
@click.option(
    "--archive/--no-archive", default=None, help="Archive the history of every project found, now."
)
@click.option(
    "-y", "--yes", is_flag=True, help="Answer yes to whatever the options above leave open."
)
def install(
    names: tuple[str, ...], dry_run: bool, allow_tools: bool | None, archive: bool | None, yes: bool
) -> None:
    """Connect your agents: every one found, or each HOST named.

    Without a terminal it wires them, and takes "no" for the other two questions.
    """
    from moorline.operations import installing

    def answer(given: bool | None, question: str) -> bool:
        return bool(yes or consent.ask(question)) if given is None else given

    with Gate("cli") as gate:
        plans = [
            installing.plan(gate, host)
            for host in list(map(hosts.named, names)) or installing.present()
        ]
        if not plans:
            raise NotFound(
                "No agent was found on PATH or in your home folder",
                f"Name one of {', '.join(hosts.HOSTS)}",
            )
        for plan in plans:
            steps = [step.description for step in plan.pending(permits=False)]
            _show(
                plan,
                steps
                + [
                    f"if you allow the tools, {step.description}"
                    for step in plan.pending(permits=True)
                ],
            )
        say(f"\n{_PRIVACY.format(gate.home.data)}\n")
        if dry_run:
            return
        if (
            not yes
            and any(plan.pending(permits=False) for plan in plans)
            and consent.ask("Make these changes?") is False
        ):
            raise click.ClickException("Nothing was changed.")
        gate.check_trust()
        warn(gate.warning)
        offered = any(plan.pending(permits=True) for plan in plans)
        allowed = offered and answer(
            allow_tools, "Let moorline's tools run without asking each time?"
        )
        problems = [
            _outcome(
                plan, plan.problem or installing.install(gate, plan, allow_tools=allowed), "wired"
            )
            for plan in plans
        ]
        for plan, problem in zip(plans, problems, strict=True):
            say(
                ""
                if problem
                else "\n".join(f"  Left for you: {advice}." for advice in plan.host.left_to_user())
            )
        roots, unread = projects.with_history(gate)
    if roots:
        say(
            "\n".join(
                [
                    "Projects with history:",
                    *(f"  {root} ({counted(count, 'session')})" for root, count in roots.items()),
                ]
            )
        )
        if answer(archive, "Archive their history now?"):
            history.report_sync(history.sync_each(list(roots), unread), as_json=False)
        else:
            say("Not archived now. `moorline sync --all` does it.")
    if any(problems):
        raise click.exceptions.Exit(1)
    say("Start a new session in your agent. `moorline doctor` checks the wiring.")


def _show(plan: "Plan", steps: list[str]) -> None:
    say(
        "\n".join(
            [
                plan.host.title,
                *(f"  {line}" for line in steps or [plan.problem or "nothing to change"]),
            ]
        )
    )


def _outcome(plan: "Plan", problem: str, done: str) -> str:
    if problem:
        warn(f"{plan.host.title} was not {done}. {problem}")
    else:
        say(f"{plan.host.title} is {done}.")
    return problem


@command("uninstall codex")
@_hosts
@_dry_run
@click.option("--purge", is_flag=True, help="Also erase all memory, after asking.")
def uninstall(names: tuple[str, ...], dry_run: bool, purge: bool) -> None:
    """Disconnect your agents. The memory is kept."""
    from moorline.operations import installing

    with Gate("cli") as gate, gate.audited("uninstall"):
        plans = [
            installing.plan(gate, host)
            for host in list(map(hosts.named, names)) or installing.present()
        ]
        plans = [plan for plan in plans if plan.wired or plan.problem]
        for plan in plans:
            _show(
                plan,
                [
                    f"undo: {step.description}"
                    for step, state in reversed(plan.steps)
                    if state != "missing"
                ],
            )
        say("" if plans else "No agent is wired.")
        problems = (
            []
            if dry_run
            else [
                _outcome(plan, plan.problem or installing.uninstall(gate, plan), "disconnected")
                for plan in plans
            ]
        )
        if purge and not dry_run and not any(problems):
            installing.purge(gate)
            say(f"Erased the memory in {gate.home.data}.")
        else:
            say(f"The memory is kept in {gate.home.data}. `moorline uninstall --purge` erases it.")
    if any(problems):
        raise click.exceptions.Exit(1)


@command("doctor --repair")
@click.option("--repair", is_flag=True, help="Set damaged files aside, and rebuild the indexes.")
@json_option
def doctor(repair: bool, as_json: bool) -> None:
    """Check the policy, trust, stores and each host."""
    from moorline.operations.doctor import examine

    findings = list(examine(folder(), repair=repair))
    report(as_json, {"findings": findings}, "")
    for status, subject, detail in [] if as_json else findings:
        colour = {"ok": "green", "warn": "yellow", "fail": "red"}[status]
        click.echo(f"{styled(f'{status:4}', colour)}  {subject:15} {visible(detail)}")
    if any(finding.status == "fail" for finding in findings):
        raise click.exceptions.Exit(1)


@command("selftest")
@json_option
def selftest(as_json: bool) -> None:
    """Show the whole job on a sample session, in a temporary folder."""
    from moorline.ports.cli import selftest

    selftest.run(as_json)


@command('eval "$(moorline completion bash)"')
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that completes commands in your shell."""
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer
    click.echo(
        completer(
            click.get_current_context().find_root().command, {}, "moorline", "_MOORLINE_COMPLETE"
        ).source()
    )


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

    with contextlib.chdir(folder()):
        serve()
