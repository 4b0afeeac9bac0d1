from moorline import tool_names
from moorline.ports.mcp.tools import TOOLS


def test_the_server_declares_exactly_the_listed_tools():
    assert sorted(TOOLS) == sorted([*tool_names.READING, *tool_names.WRITING])


def test_only_the_tools_that_change_notes_are_announced_as_writing():
    writing = {tool["name"] for tool in TOOLS.listing() if not tool["annotations"]["readOnlyHint"]}
    assert writing == {"mem_save", "mem_update", "mem_pin", "mem_unpin"}
