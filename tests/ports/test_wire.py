import io
import json

import pytest

from moorline.limits import LINE_BYTES
from moorline.ports.mcp.handshake import REPLAYED
from moorline.ports.mcp.wire import Wire

PING = b'{"jsonrpc":"2.0","id":1,"method":"ping"}\n'


@pytest.mark.parametrize(
    "line", [b"{nope", b"\xff", b'"' + b"x" * LINE_BYTES + b'"'], ids=["cut", "binary", "long"]
)
def test_a_malformed_line_gets_a_parse_error_and_the_next_is_served(line, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(line + b"\n\n" + PING)))
    assert Wire([]).readline() == PING.decode()
    reply = json.loads(capsys.readouterr().out)
    assert (reply["id"], reply["error"]["code"]) == (None, -32700)


def test_only_the_reply_to_the_replayed_request_is_withheld(capsys):
    mention = f'{{"id":2,"result":{{"id":"{REPLAYED}"}}}}\n'
    wire = Wire([])
    wire.write(json.dumps({"result": {"padding": "x" * 100}, "id": REPLAYED}) + "\n")
    wire.write(mention)
    assert capsys.readouterr().out == mention
