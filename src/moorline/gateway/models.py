"""This module enforces rule 8.

A model exists only if the user configured one, and is on this machine unless the policy says
otherwise.
"""

import ipaddress
import os
from contextlib import suppress
from functools import cache
from urllib.parse import urlsplit

from moorline.errors import ModelError, Refused
from moorline.gateway import trust
from moorline.gateway.door import Access
from moorline.gateway.policy import Policy
from moorline.recall.sources import Chat, Embedder


def command(policy: Policy) -> list[str]:
    return [os.path.expanduser(part) for part in policy.model_command]


def _host_of(url: str) -> str:
    with suppress(ValueError):  # raised for a malformed address or port
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts.hostname
    remedy = "Write it as http://127.0.0.1:11434/v1"
    raise Refused("policy", "The model's url is not an http address", remedy)


def _is_local(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _permitted(url: str, policy: Policy) -> str:
    host = _host_of(url)
    if not _is_local(host) and not policy.model_allow_remote:
        remedy = "To send memory there, set `allow_remote = true` under [model] in the policy"
        raise Refused("local only", f"The model at {host} is not on this machine", remedy)
    return url


def chat(access: Access, *, light: bool = False) -> Chat | None:
    policy = access.policy
    if policy.model_command:
        from moorline.models.program import Program

        argv = command(policy)
        return Program(
            argv, policy.model_timeout_seconds, lambda: trust.check_program(access.gate.home, argv)
        )
    if not policy.model_url:
        return None
    from moorline.models.endpoint import Endpoint

    name = (light and policy.model_light_name) or policy.model_name
    url = _permitted(policy.model_url, policy)
    timeout, max_tokens = policy.model_timeout_seconds, policy.model_max_tokens
    return Endpoint(url, name, policy.model_key_variable, timeout, max_tokens).chat


def for_the_user(access: Access, *, light: bool = False) -> Chat | None:
    """Returns the model of `dream` and `ask`: the policy's, or else the user's chosen agent."""
    from moorline.gateway import host_models

    return chat(access, light=light) or host_models.chat(access.gate)


def missing(access: Access) -> ModelError:
    return ModelError(
        "No model is configured",
        "Add `--model claude-code` or `--model codex` to `ask` or `dream`; or under [model] in "
        f'{access.gate.home.policy}, set url = "http://127.0.0.1:11434/v1" and name, or a command',
    )


def embedder(access: Access) -> Embedder | None:
    policy = access.policy
    if not (name := os.environ.get("MOORLINE_EMBEDDING_MODEL") or policy.embedding_model):
        return None
    if not policy.embedding_url:
        return _local(name)
    from moorline.models.endpoint import Endpoint

    url = _permitted(policy.embedding_url, policy)
    return Endpoint(url, name, policy.model_key_variable, policy.model_timeout_seconds)


def no_extra(error: ImportError) -> ModelError:
    return ModelError(
        f"Semantic search needs {error.name}", "Install moorline with its `semantic` extra"
    )


@cache
def _local(name: str) -> Embedder:
    """The result is cached, so that a server loads the model once."""
    try:
        from moorline.models.onnx import OnnxEmbedder
    except ImportError as error:
        raise no_extra(error) from None
    return OnnxEmbedder(name)
