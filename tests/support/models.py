"""A scripted model on loopback, speaking the protocols of Anthropic, OpenAI (both) and Gemini."""

import itertools
import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

SUMMARY = "<summary><state_snapshot>Work on the parser is under way.</state_snapshot></summary>"
_ids = itertools.count(1)


class Reply(NamedTuple):
    """One turn. `tokens` is the usage reported, by which a host decides to compact."""

    text: str = ""
    tool: str = ""
    arguments: object = None
    tokens: int = 1000
    namespace: str = ""


def flattened(value):
    """Every string in a request, so that a test can look for text wherever the protocol puts it."""
    if isinstance(value, dict | list):
        return "\n".join(map(flattened, value.values() if isinstance(value, dict) else value))
    return value if isinstance(value, str) else ""


class Model(ThreadingHTTPServer):
    """`script` holds replies, or functions from a request's text to one.

    `requests` holds their text.
    """

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.requests, self.summaries = [], [], []
        self.bodies = []  # of every request, as parsed
        self.summary, self.summary_requests = SUMMARY, []
        # When set, it answers every request, with a Reply or with a function of the handler.
        self.answer = None
        self.refusal = ""  # when set, every request gets this error
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def choose(self, body, *, summarising):
        text = flattened(body)
        if self.answer:
            self.requests.append(text)
            return self.answer(text)
        if summarising:
            self.summaries.append(len(self.requests))
            self.summary_requests.append(text)
            # Qwen Code discards a summary that seems to save nothing.
            return Reply(self.summary, tokens=5000)
        self.requests.append(text)
        reply = self.script.pop(0) if self.script else Reply("Done.")
        return reply(text) if callable(reply) else reply


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def send(self, payload, status=200):
        events = isinstance(payload, list)
        text = (
            "".join(map(_event, payload))
            if events
            else payload
            if isinstance(payload, str)
            else json.dumps(payload)
        )
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", "text/event-stream" if events else "application/json")
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

    def do_GET(self):
        self.send({}, 404)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.bodies.append(body)
        if self.server.refusal:
            error = {"type": "invalid_request_error", "message": self.server.refusal}
            self.send({"type": "error", "error": error}, 400)
            return
        path = self.path.partition("?")[0]
        protocols = {
            "/messages": _anthropic,
            "/responses": _responses,
            "/completions": _chat,
            "Content": _gemini,
            "/embeddings": _embeddings,
            "/oauth/token": _renewed_login,
        }
        speak = next((speak for ending, speak in protocols.items() if path.endswith(ending)), None)
        answer = speak(self, body) if speak else {"input_tokens": 100, "totalTokens": 100}
        if answer is not None:
            self.send(answer)


def _event(data):
    if isinstance(data, str):
        return f"data: {data}\n\n"
    return (f"event: {data['type']}\n" if "type" in data else "") + f"data: {json.dumps(data)}\n\n"


def _anthropic(handler, body):
    last = flattened([message for message in body["messages"] if message["role"] == "user"][-1])
    summarising = "<summary>" in last and "summary of the conversation" in last
    reply = (
        handler.server.choose(body, summarising=summarising)
        if summarising or body.get("tools") or handler.server.answer
        else Reply("ok")
    )
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text}
    if reply.tool.startswith("mcp__"):
        time.sleep(0.4)  # Claude Code logs a prompt a moment after it sends it; no model is quicker
    if reply.tool:
        block = {"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": reply.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
    usage = {"input_tokens": reply.tokens, "output_tokens": 10}
    message = {
        "id": f"msg_{next(_ids)}",
        "type": "message",
        "role": "assistant",
        "content": [],
        "model": body["model"],
        "usage": usage,
    }
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use" if reply.tool else "end_turn"},
            "usage": usage,
        },
        {"type": "message_stop"},
    ]


def _responses(handler, body):
    metadata = body.get("client_metadata", {}).get("x-codex-turn-metadata") or handler.headers.get(
        "x-codex-turn-metadata", "{}"
    )
    remote = any(item.get("type") == "compaction_trigger" for item in body["input"])
    reply = handler.server.choose(
        body, summarising=remote or json.loads(metadata).get("request_kind") == "compaction"
    )
    call = {"call_id": f"call_{next(_ids)}", "name": reply.tool}
    if remote:
        item = {"type": "compaction", "encrypted_content": "opaque"}
    elif isinstance(reply.arguments, str):
        item = {"type": "custom_tool_call", **call, "input": reply.arguments}
    elif reply.tool:
        item = {"type": "function_call", **call, "arguments": json.dumps(reply.arguments)}
        item |= {"namespace": reply.namespace} if reply.namespace else {}
    else:
        content = [{"type": "output_text", "text": reply.text}]
        item = {
            "type": "message",
            "role": "assistant",
            "id": f"msg_{next(_ids)}",
            "content": content,
        }
    response = {"id": f"resp_{next(_ids)}"}
    usage = {"input_tokens": reply.tokens, "output_tokens": 0, "total_tokens": reply.tokens}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {**response, "usage": usage}},
    ]


def _chat(handler, body):
    if "title generator" in flattened(body["messages"][:2]):
        reply = Reply("A title")
    else:  # Copilot CLI, Kimi Code and Qwen Code offer tools even when they ask for a summary
        last = flattened(body["messages"][-1])
        asks = "handoff summary" in last or "produce the <state_snapshot>" in last
        asks = asks or "Please create a detailed summary" in last
        summarising = asks or not body.get("tools")
        reply = handler.server.choose(body, summarising=summarising)
    if callable(reply):
        return reply(handler)
    message = {"role": "assistant", "content": reply.text or None}
    if reply.tool:
        function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
        message["tool_calls"] = [
            {"index": 0, "id": f"call_{next(_ids)}", "type": "function", "function": function}
        ]
    usage = {
        "prompt_tokens": reply.tokens,
        "completion_tokens": 10,
        "total_tokens": reply.tokens + 10,
    }
    end = {"index": 0, "finish_reason": "tool_calls" if reply.tool else "stop"}
    base = {"id": "chat", "created": 1, "model": "mock", "object": "chat.completion.chunk"}
    if not body.get("stream"):
        return {
            **base,
            "object": "chat.completion",
            "usage": usage,
            "choices": [{**end, "message": message}],
        }
    opening = {"index": 0, "delta": message, "finish_reason": None}
    return [
        {**base, "choices": [opening]},
        {**base, "choices": [{**end, "delta": {}}], "usage": usage},
        "[DONE]",
    ]


def _gemini(handler, body):
    if body.get("generationConfig", {}).get("responseMimeType") == "application/json":
        reply = Reply('{"next_speaker": "user", "reasoning": "done"}')
    else:
        reply = handler.server.choose(
            body,
            summarising=not any(tool.get("functionDeclarations") for tool in body.get("tools", ())),
        )
    part = (
        {"functionCall": {"name": reply.tool, "args": reply.arguments}}
        if reply.tool
        else {"text": reply.text}
    )
    answer = {
        "candidates": [
            {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP", "index": 0}
        ],
        "usageMetadata": {
            "promptTokenCount": reply.tokens,
            "candidatesTokenCount": 10,
            "totalTokenCount": reply.tokens + 10,
        },
    }
    return [answer] if "stream" in handler.path else answer


def _embeddings(handler, body):
    """Two meanings: vehicles and everything else."""
    vehicles = [
        any(word in text.lower() for word in ("car", "automobile")) for text in body["input"]
    ]
    return {"data": [{"embedding": [1.0, 0.0] if vehicle else [0.0, 1.0]} for vehicle in vehicles]}


def _renewed_login(handler, body):
    return {"access_token": "dummy", "refresh_token": "renewed"}
