"""With the user's consent, their own agent is the model of `dream` and `ask` (rules 4 and 8)."""

import os
import tempfile
from pathlib import Path

from moorline import files, hosts, platforms
from moorline.errors import Invalid, NotFound, Refused
from moorline.gateway import trust
from moorline.gateway.door import Gate
from moorline.hosts.base import ModelHost
from moorline.recall.sources import Chat

NONE = "none"


def _choice(gate: Gate) -> str:
    path = gate.home.config / "trust" / "model-host"
    return files.read_text(path).strip() if path.exists() else ""


def _host(name: str) -> ModelHost:
    if name not in hosts.MODELS:
        remedy = f"Use {' or '.join(sorted(hosts.MODELS))}"
        raise Invalid(f"{hosts.named(name).title} cannot serve as a model", remedy)
    return hosts.MODELS[name]


def _program(host: ModelHost) -> str:
    if not (found := platforms.which(host.program)):
        raise NotFound(f"{host.program} is not on PATH", "Install it, or choose another model")
    return os.path.realpath(found)


def choose(gate: Gate, name: str) -> None:
    """It asks only if the choice is new, or the host's program has changed."""
    path = gate.home.config / "trust" / "model-host"
    if name == NONE:
        path.unlink(missing_ok=True)
        return
    host = _host(name)
    program = _program(host)
    if _choice(gate) == name and trust.is_trusted(gate.home, [program]):
        return
    gate.confirm(
        "Choosing a model",
        f"Let `dream` and `ask` run {program} as their model, in every project? It gets no tools "
        f"and saves no session. Excerpts of memory go to {host.title}'s provider, at your cost.",
    )
    trust.trust_program(gate.home, [program])
    files.replace(path, name.encode())
    gate.audit.log("trust", subject=program)


def chat(gate: Gate) -> Chat | None:
    if not (name := _choice(gate)):
        return None
    from moorline.models.program import Program

    host = _host(name)
    program = _program(host)

    def check() -> None:
        if not trust.is_trusted(gate.home, [program]):
            remedy = f"If you updated it, add `--model {name}` to confirm it again"
            raise Refused("trust", f"{program} has changed since it was trusted", remedy)

    def run(arguments: list[str]) -> str:
        return Program([program, *arguments], timeout, check)("", "")

    timeout = gate.policy.model_timeout_seconds
    scratch = Path(gate.opened.enter_context(tempfile.TemporaryDirectory()))
    command = host.as_model(run, scratch)
    return Program([program, *command.arguments], timeout, check, command.variables)
