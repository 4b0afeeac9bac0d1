"""This module finds the calls inside Codex's scripts, and the output inside its wrappers."""

import json
import re
from typing import Any

from moorline.hosts import jsonl
from moorline.hosts.events import NOT_RUN

STRING = r'("(?:[^"\\\n]|\\.)*+")'
_REFUSED = re.compile(
    r"(?:exec command|patch) rejected by user|\w+ failed[^\n]*Rejected\(.{0,2}rejected by user"
)


def described(script: str, tools: list[str]) -> tuple[str, Any]:
    """Returns the tool and the arguments of the one call that a script stands for."""
    commands = re.findall(rf"\bcmd\"?: ?{STRING}", script)
    patch = re.search(r'"\*\*\* Begin Patch(?:[^"\\\n]|\\.)*+"', script)
    if own := [tool for tool in tools if "moorline" in tool]:
        return own[0], {}
    if tools == ["update_plan"]:
        steps = re.findall(rf"\bstep\"?: ?{STRING},\s*\"?status\"?: ?\"(\w+)\"", script)
        plan = [{"step": literal(text), "status": status} for text, status in steps]
        return "update_plan", {"plan": plan}
    if patch:
        return "apply_patch", literal(patch[0])
    if commands:
        folders = set(re.findall(rf"\bworkdir\"?: ?{STRING}", script))
        workdir = literal(folders.pop()) if len(folders) == 1 else ""
        arguments = {"cmd": "\n".join(map(literal, commands)), "workdir": workdir}
        return "exec_command", arguments
    return "exec", script


def literal(source: str) -> str:
    try:
        return str(json.loads(source))
    except ValueError:  # an escape that JavaScript has and JSON lacks
        return source[1:-1]


def unwrapped(output: str) -> tuple[str, int | None, str]:
    """Returns a tool's own output, its exit status, and its process's id if that still runs."""
    if _REFUSED.match(output):
        return output, NOT_RUN, ""
    header, found, body = output.partition("\nOutput:\n")
    if not found or len(header) > 400:
        header, body = "", output
    status = re.search(r"(?:exited with code|Exit code:) (\d+)", header)
    running = re.search(r"running with session ID (\d+)", header)
    failed = header.startswith("Script failed") or body.startswith(
        "apply_patch verification failed"
    )
    code = int(status[1]) if status else 1 if failed else None
    # Code mode prints the result as JSON, and so did the oldest shell tool.
    if re.match(r'\s*\{\s*"(?:chunk_id|output)"|\s*\{"', body):
        try:
            printed = json.loads(body)
            return str(printed["output"]), printed.get("metadata", printed).get("exit_code"), ""
        except jsonl.MALFORMED:
            pass
    return body, code, running[1] if running else ""
