"""This module prints where things stand, for `moorline` with no command."""

from moorline.operations import status
from moorline.operations.status import HostStatus, ProjectStatus, Week
from moorline.ports.cli.shared import folder, report
from moorline.text import dates
from moorline.text.budget import counted, visible

_LABEL_COLUMNS = 11


def show(as_json: bool) -> None:
    found = status.of(folder())
    sections = {"Project": [_project(found.project)], "Agents": _hosts(found.hosts)}
    if found.project.state == "on":
        sections["This week"] = [_given(found.week), _looked_up(found.week)]
    sections["For you"] = [task.detail for task in found.waiting]
    lines = []
    for label, rows in sections.items():
        for number, row in enumerate(rows):
            heading = "" if number else label
            lines.append(f"{heading:{_LABEL_COLUMNS}}{visible(row)}")
    report(as_json, found, "\n".join([*lines, "", "`moorline --help` lists the commands."]))


def _project(project: ProjectStatus) -> str:
    if project.reason:
        return project.reason
    if project.state == "new":
        return f"Nothing is stored for {project.folder} yet."
    holdings = f"{counted(project.sessions, 'session')} and {counted(project.notes, 'note')}"
    return f"{project.name}, at {project.folder}: {holdings}."


def _hosts(hosts: list[HostStatus]) -> list[str]:
    rows = []
    for host in hosts:
        if host.last_delivery:
            when = dates.local(dates.seconds(host.last_delivery))
            rows.append(f"{host.title} was last given memory on {when}.")
        elif host.wired:
            rows.append(f"{host.title} is wired, and has not been given memory yet.")
        if host.wired is None:
            rows.append(f"{host.title}'s settings cannot be read.")
        elif not host.wired:
            rows.append(f"{host.title} is not wired. Run `moorline install {host.name}`.")
    return rows or ["None was found. `moorline install HOST` connects one."]


def _given(week: Week) -> str:
    if not week.sessions_given:
        return "No session was given memory."
    text = f"Gave memory to {counted(week.sessions_given, 'session')}"
    if week.after_compaction:
        text += f", {week.after_compaction:,} of them after a compaction"
    return f"{text} ({week.bytes_given:,} bytes)."


def _looked_up(week: Week) -> str:
    if not week.lookups:
        return "Nothing was looked up."
    return f"Answered {counted(week.lookups, 'look-up')}, {week.lookups_by_agents:,} for agents."
