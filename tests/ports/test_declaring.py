import subprocess
import sys
from typing import Annotated, Literal

import pytest

from moorline.errors import Invalid
from moorline.ports.mcp.arguments import decode
from moorline.ports.mcp.declaration import Toolbox

TOOLS = Toolbox()


@TOOLS.declare("An example.")
def mem_example(
    call,
    *,
    id: Annotated[str, "A pointer"],
    limit: int = 5,
    names: list[str] | None = None,
    content: str | None = None,
    scope: Literal["project", "personal"] | None = None,
):
    return id


def test_a_tools_schema_follows_from_its_signature():
    (listed,) = TOOLS.listing()
    assert listed["name"] == "mem_example"
    assert listed["inputSchema"] == {
        "type": "object",
        "properties": {
            "id": {"type": "string", "description": "A pointer"},
            "limit": {"type": "integer"},
            "names": {"type": "array", "items": {"type": "string"}},
            "content": {"type": "string"},
            "scope": {"type": "string", "enum": ["project", "personal"]},
        },
        "required": ["id"],
    }


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ({"id": 7}, {"id": "7"}),
        ({"id": 7.0, "limit": 3.0}, {"id": "7", "limit": 3}),
        ({"limit": "3"}, {"limit": 3}),
        ({"names": "x"}, {"names": ["x"]}),
        ({"names": [404, "x"]}, {"names": ["404", "x"]}),
        ({"content": "null"}, {"content": "null"}),
        ({"limit": None, "unknown": 1}, {}),
        ({"observation": "x", "scope": "global"}, {"content": "x", "scope": "personal"}),
    ],
)
def test_arguments_with_one_meaning_are_understood(given, meant):
    assert decode(TOOLS["mem_example"], {"id": "n1", **given}) == {"id": "n1", **meant}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("id", True),
        ("id", {"n": 1}),
        ("limit", True),
        ("limit", 2.5),
        ("limit", "\ud800"),
        ("limit", 10**30),
        ("names", [["x"]]),
        ("scope", "team"),
    ],
)
def test_an_argument_of_the_wrong_form_is_named(name, value):
    with pytest.raises(Invalid, match=f"`{name}` has the wrong form. Give "):
        decode(TOOLS["mem_example"], {"id": "n1", name: value})


def test_the_handshake_loads_neither_the_sdk_nor_a_store():
    script = "import sys, moorline.ports.mcp.handshake; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "moorline.ports.mcp.tools" in loaded
    assert not {"mcp", "msgspec", "moorline.store", "moorline.gateway.door"} & set(loaded)
