"""moorline's own bugs are logged with versions, and never blamed on the user's data."""

import json

from click.testing import CliRunner

from moorline import __version__, crashes
from moorline.hosts.claude_code.reader import Reader
from moorline.operations.history import History
from moorline.operations.hook import reply
from moorline.ports.cli import cli
from moorline.ports.mcp.calls import Tools


def broken(*arguments, **options):
    raise ZeroDivisionError("the user's own words")


def test_a_bug_in_a_reader_is_not_a_malformed_record(world, session, monkeypatch):
    session.user("Keep the v1 shape").agent("Done.").save()
    monkeypatch.setattr(Reader, "_reply", lambda self, *_: self.no_such_attribute)
    assert world.texts() == ["Keep the v1 shape"]
    shown = world.run("doctor").stdout
    assert "a bug in moorline's reader (1)" in shown
    assert "malformed" not in shown
    assert "AttributeError at" in shown
    assert f"moorline {__version__}, Python" in shown


def test_each_port_logs_a_bug_without_its_message(world, monkeypatch):
    monkeypatch.setattr(History, "stats", broken)
    monkeypatch.setattr(reply, "inject", broken)
    monkeypatch.chdir(world.project)
    with world.entered():
        tool_text, failed = Tools().call("mem_stats", {}, "", {})
        command = CliRunner().invoke(cli, ["stats"])
        answer = reply.answer("claude-code", reply.Part.ONLY, dict)
        logged = crashes.recent()
    assert failed
    assert command.exit_code == 1
    for text in (tool_text, command.output, json.dumps(answer)):
        assert "moorline doctor" in text
    assert [crash.error for crash in logged] == ["ZeroDivisionError"] * 3
    assert world.files_holding("own words") == []
