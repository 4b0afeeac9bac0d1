"""This module defines `moorline doctor`."""

import click

from moorline.operations.doctor import examine
from moorline.ports.cli.shared import command, folder, json_option, report, styled
from moorline.text.budget import visible

_COLOURS = {"ok": "green", "warn": "yellow", "fail": "red"}


@command("doctor --repair")
@click.option("--repair", is_flag=True, help="Set damaged files aside, and rebuild the indexes.")
@json_option
def doctor(repair: bool, as_json: bool) -> None:
    """Check the policy, trust, stores and each host."""
    findings = list(examine(folder(), repair=repair))
    if as_json:
        report(as_json, {"findings": findings}, "")
    else:
        for status, subject, detail in findings:
            label = styled(f"{status:4}", _COLOURS[status])
            click.echo(f"{label}  {subject:15} {visible(detail)}")
    if any(finding.status == "fail" for finding in findings):
        raise click.exceptions.Exit(1)
