"""This module answers a hook's payload in that host's own form, whatever happens."""

from collections.abc import Callable
from typing import Any

from moorline import home, hosts
from moorline.errors import MoorlineError, Off
from moorline.gateway.projects import agents, off_runs
from moorline.hosts.base import Host
from moorline.operations.hook.injection import inject
from moorline.recall.injected.options import Part as Part
from moorline.records import Caller
from moorline.text.budget import one_line
from moorline.text.secrets import Redactor

UNAVAILABLE = "moorline memory is unavailable in this session, so tell the user."
_NOTICE_CHARS = 1_000


def answer(host_name: str, part: Part, payload: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """`payload` is called here, so that a failure to read it is answered like any other."""
    host = Host()
    try:
        host = hosts.named(host_name)
        given = payload()
        host = hosts.running_hook(host, given)
        if host.is_borrowed(given) or (host.name != host_name and host.has_own_hook()):
            return {}
        request = host.request(given)
        if home.is_off_run():
            _record_off_run(request.caller)
            return {} if part is Part.SECOND else host.reply("", "")
        text, notice = inject(host, request, part)
        return host.reply(text, notice and f"moorline: {notice}")
    except Off:
        return {}
    except Exception as error:
        if not isinstance(error, MoorlineError):
            from moorline import crashes

            crashes.record(error)
        if part is Part.SECOND:  # the first part meets the same failure, and the user is told once
            return {}
        return host.reply(UNAVAILABLE, _notice(error))


def _record_off_run(caller: Caller) -> None:
    """It comes before the policy and the pins, so that no refusal lets the session be archived."""
    folders = home.locate()
    off_runs.record_session(folders, caller.host, caller.session)
    agents.record_host(folders, caller.host, caller.folder)


def unavailable(error: MoorlineError) -> dict[str, Any]:
    """Returns the reply to a command line that was not understood, and so named no host."""
    return Host().reply(UNAVAILABLE, _notice(error))


def _notice(error: Exception) -> str:
    cause = str(error)
    if not isinstance(error, MoorlineError):
        cause = f"Unexpected {type(error).__name__}: {error}. Run `moorline doctor`."
    return f"moorline: {one_line(Redactor()(cause))[:_NOTICE_CHARS]}"
