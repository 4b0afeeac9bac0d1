"""This module defines `moorline install` and `moorline uninstall`."""

import click

from moorline.operations import known_hosts
from moorline.operations.install import ARCHIVE, Plan
from moorline.operations.installation import Installation, sync_each
from moorline.ports.cli.shared import command, folder, progress_bars, say, warn
from moorline.ports.cli.sync import report_sync
from moorline.text.budget import counted

_hosts = click.argument(
    "names", metavar="[HOST]...", nargs=-1, type=click.Choice(known_hosts.NAMES)
)
_dry_run = click.option(
    "--dry-run", is_flag=True, help="Show what would change, and change nothing."
)
_ALLOW_TOOLS = "Let moorline's tools run without asking each time?"
_PRIVACY = """
moorline copies your prompts and your agents' output to {}.
The copy is redacted but not encrypted, and outlives the hosts' own deletion. A project is
archived when an agent next starts in it, unless you run `moorline project off` there.
"""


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

    Without a terminal it wires them, and takes "no" for the other two questions. After an
    upgrade, run it again: it asks only whether to trust the new version.
    """
    with Installation() as installation:
        installer = installation.installer()
        plans = installer.plans_to_install(names)
        is_first = not any(plan.wired for plan in plans)
        questions = installer.open_questions
        unasked = [plan for plan in plans if not plan.wired or plan.host.name in questions]
        offered = plans if allow_tools else unasked
        _preview_install(plans, offered)
        if is_first:
            say(_PRIVACY.format(installation.data_folder))
        for plan in plans:
            for obstacle in installer.obstacles(plan, folder()):
                warn(f"{plan.host.title}: {obstacle}.")
        if dry_run:
            return

        has_additions = any(plan.adds for plan in plans)
        if has_additions and not yes and installation.ask("Make these changes?") is False:
            raise click.ClickException("Nothing was changed.")
        warn(installer.trust_upgrade())
        offered = [plan for plan in offered if plan.pending(permits=True)]
        if offered and allow_tools is None:
            allow_tools = yes or installation.ask(_ALLOW_TOOLS)
        for plan in offered:
            questions.record(plan.host.name, allow_tools)

        permitted = [plan.host for plan in offered if allow_tools]
        outcomes = installer.install(plans, permitted=permitted)
        _report_install(outcomes)
        if is_first or archive or ARCHIVE in questions:
            questions.record(ARCHIVE, _offer_to_archive(installation, archive, yes=yes))
    _exit_on_problem(outcomes)
    say("Start a new session in your agent. `moorline doctor` checks the wiring.")


def _preview_install(plans: list[Plan], offered: list[Plan]) -> None:
    for plan in plans:
        steps = [step.description for step in plan.pending(permits=False)]
        if plan in offered:
            for step in plan.pending(permits=True):
                steps.append(f"if you allow the tools, {step.description}")
        if not steps and plan.disabled(folder()):
            steps = ["it is disabled, which is yours to change"]
        _preview(plan, list(dict.fromkeys(steps)))


def _report_install(outcomes: list[Plan]) -> None:
    for outcome in outcomes:
        _report(outcome, "wired, but disabled" if outcome.disabled(folder()) else "wired")
        if not outcome.problem:
            for advice in outcome.host.left_to_user():
                say(f"  Left for you: {advice}.")


def _offer_to_archive(
    installation: Installation, archive: bool | None, *, yes: bool
) -> bool | None:
    """Return the answer, if there was one."""
    session_counts, problems = installation.with_history()
    if not session_counts:
        return False
    say("Projects with history:")
    for root, count in session_counts.items():
        say(f"  {root} ({counted(count, 'session')})")
    if archive is None:
        archive = yes or installation.ask("Archive their history now?")
    if archive:
        report_sync(sync_each(list(session_counts), problems, progress_bars), as_json=False)
    else:
        say("Not archived now. `moorline sync --all` does it.")
    return archive


@command("uninstall codex")
@_hosts
@_dry_run
@click.option("--purge", is_flag=True, help="Also erase all memory, after asking.")
def uninstall(names: tuple[str, ...], dry_run: bool, purge: bool) -> None:
    """Disconnect your agents. The memory is kept."""
    with Installation() as installation:
        installer = installation.installer()
        plans = installer.plans_to_uninstall(names)
        if not plans:
            say("No agent is wired.")
        for plan in plans:
            _preview(plan, [step.undoing for step in plan.to_undo()])

        outcomes = [] if dry_run else installer.uninstall(plans)
        for outcome in outcomes:
            _report(outcome, "disconnected")

        data = installation.data_folder
        if purge and dry_run:
            say(f"All memory in {data} would be erased, after asking. Nothing was changed.")
        elif purge and not any(outcome.problem for outcome in outcomes):
            installer.purge()
            say(f"Erased the memory in {data}.")
        else:
            say(f"The memory is kept in {data}. `moorline uninstall --purge` erases it.")
    _exit_on_problem(outcomes)


def _preview(plan: Plan, steps: list[str]) -> None:
    say(plan.host.title)
    for step in steps:
        say(f"  {step}")
    if not steps:
        say(f"  {plan.problem or 'nothing to change'}")


def _report(outcome: Plan, done: str) -> None:
    if outcome.problem:
        warn(f"{outcome.host.title} was not {done}. {outcome.problem}")
    else:
        say(f"{outcome.host.title} is {done}.")


def _exit_on_problem(outcomes: list[Plan]) -> None:
    if any(outcome.problem for outcome in outcomes):
        raise click.exceptions.Exit(1)
