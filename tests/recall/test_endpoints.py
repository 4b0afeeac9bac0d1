"""Models as they are really served."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from moorline.errors import ModelError
from moorline.models.endpoint import Endpoint
from tests.support.transcripts import Claude


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.bodies.append(body)
        self.server.target = self.path
        status, reply = self.server.answer(body)
        self.send_response(status)
        self.send_header("Retry-After", self.server.retry_after)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.bodies, server.retry_after = [], "0"
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def said(content, finish="stop"):
    return 200, {"choices": [{"message": {"content": content}, "finish_reason": finish}]}


def refusal(status, message):
    return status, {"error": {"message": message}}


def chat(server, key_variable=""):
    return Endpoint(server.url, "m", key_variable, 5, 700).chat("system", "prompt")


def test_options_that_a_reasoning_model_refuses_are_left_out(server):
    def answer(body):
        if "max_tokens" in body:
            return refusal(400, "'max_tokens' is not supported. Use 'max_completion_tokens'.")
        if "temperature" in body:
            return refusal(400, "'temperature' does not support 0 with this model.")
        return said("Yes")

    server.answer = answer
    assert chat(server) == "Yes"
    assert server.bodies[-1]["max_completion_tokens"] == 700


@pytest.mark.parametrize("content", [None, "<think>Let me see"])
def test_a_reply_that_is_all_thinking_names_the_cap(server, content):
    server.answer = lambda body: said(content, "length")
    with pytest.raises(ModelError, match=r"all 700 tokens.*Raise `max_tokens`"):
        chat(server)


@pytest.mark.parametrize(
    ("ending", "query"),
    [
        ("/", ""),
        ("?api-version=2024-10-21", "?api-version=2024-10-21"),
        ("/?a=b%20c&route=eu/#part", "?a=b%20c&route=eu/"),
        ("?team=café one", "?team=caf%C3%A9%20one"),
    ],
)
def test_the_query_of_a_url_is_sent_after_the_path(server, ending, query):
    server.answer = lambda body: said("Yes")
    server.url += ending
    assert chat(server) == "Yes"
    assert server.target == f"/v1/chat/completions{query}"


def test_content_in_parts_gives_its_text_without_the_thinking(server):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Let me see"}]}
    parts = [thinking, {"type": "text", "text": "Yes, "}, {"type": "text", "text": "twice."}]
    server.answer = lambda body: said(parts)
    assert chat(server) == "Yes, twice."
    server.answer = lambda body: said([thinking], "length")
    with pytest.raises(ModelError, match="all 700 tokens"):
        chat(server)


@pytest.mark.parametrize("content", [7, {"answer": "Yes"}, [{"type": "text", "text": None}]])
def test_content_of_another_shape_is_never_taken_as_the_answer(server, content):
    server.answer = lambda body: said(content)
    with pytest.raises(ModelError, match="not a chat completion"):
        chat(server)


def embedded(server, indexes):
    data = [{"index": index, "embedding": [place]} for place, index in enumerate(indexes)]
    server.answer = lambda body: (200, {"data": data})
    return Endpoint(server.url, "m", "", 5)(["a", "b", "c"])


@pytest.mark.parametrize(
    ("indexes", "vectors"),
    [
        ([2, 0, 1], [[1], [2], [0]]),
        ([2, None, 1], [[1], [2], [0]]),
        ([None, None, None], [[0], [1], [2]]),
    ],
)
def test_each_embedding_goes_to_the_text_that_its_index_names(server, indexes, vectors):
    assert embedded(server, indexes) == vectors


@pytest.mark.parametrize("indexes", [[0, 1, 1], [0, 1, 3], [0, 1]])
def test_embeddings_that_leave_a_text_out_are_refused(server, indexes):
    with pytest.raises(ModelError, match="not one embedding for each text"):
        embedded(server, indexes)


def test_a_short_retry_after_is_waited_for_and_a_long_one_is_reported(server):
    server.answer = lambda body: said("Yes") if len(server.bodies) == 3 else refusal(429, "Slow")
    assert chat(server) == "Yes"
    server.retry_after = "3600"
    with pytest.raises(ModelError, match=r'429, "Slow". Try again later'):
        chat(server)


def test_a_key_that_did_not_reach_the_process_is_named(server):
    server.answer = lambda body: refusal(401, "No key")
    with pytest.raises(ModelError, match="NO_SUCH_KEY is not set for moorline"):
        chat(server, "NO_SUCH_KEY")


def test_a_text_too_long_to_embed_is_shortened_and_keywords_outlast_the_server(world, server):
    pytest.importorskip("numpy")

    def answer(body):
        if any(len(text) > 300 or "poison" in text for text in body["input"]):
            return refusal(500, "input is too large to process")
        return 200, {"data": [{"embedding": [1.0, "car" in text]} for text in body["input"]]}

    server.answer = answer
    world.policy(f'[embedding]\nmodel = "m"\nurl = "{server.url}"')
    Claude(world).user("The car " + "goes on " * 200).agent("A poison pill.").save()
    world.run("sync")
    assert "h1" in [hit["pointer"] for hit in world.hits("carriage")]

    server.answer = lambda body: refusal(500, "out of memory")
    done = world.run("search", "pill")
    assert "h2" in done.stdout
    assert "only keywords were searched" in done.stdout + done.stderr
