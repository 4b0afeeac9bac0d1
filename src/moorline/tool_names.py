"""This module lists the names of moorline's MCP tools.

The server declares exactly these. What a reading tool returns is memory already, so the readers of
transcripts do not archive it again.
"""

READING = (
    "mem_check",
    "mem_context",
    "mem_conversation",
    "mem_get_observation",
    "mem_relay",
    "mem_resolve",
    "mem_search",
    "mem_sessions",
    "mem_stats",
    "mem_timeline",
)
WRITING = ("mem_pin", "mem_save", "mem_unpin", "mem_update")
