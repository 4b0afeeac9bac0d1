"""The real pi, driven through its RPC mode as an app with a person in it would."""

import json
from contextlib import contextmanager
from typing import NamedTuple

from tests.live.drivers import _NODE, Hookless, _exchange
from tests.support.models import Reply


class PiConversation(NamedTuple):
    say: object
    command: object


class Pi(Hookless):
    name, program, full = "pi", "pi", 99_000
    command = (_NODE, "npm-slow/node_modules/@earendil-works/pi-coding-agent/dist/bundle/cli.js")
    options = ("--provider", "mock", "--model", "mock")

    def configure(self):
        self.world.env["PI_OFFLINE"] = "1"
        provider = {
            "baseUrl": f"{self.model.url}/v1",
            "api": "openai-completions",
            "apiKey": "dummy",
            "models": [{"id": "mock", "contextWindow": 100_000}],
        }
        self.world.write(".pi/agent/models.json", json.dumps({"providers": {"mock": provider}}))
        self.world.write(".pi/agent/settings.json", '{"compaction": {"keepRecentTokens": 50}}')
        self.config = self.world.write(".pi/agent/mcp.json", '{\n\t"mcpServers": {}\n}\n')

    def shell(self, command, **more):
        return Reply(tool="bash", arguments={"command": command}, **more)

    @contextmanager
    def session(self, *arguments, cwd=None):
        with self.process(*self.options, "--mode", "rpc", *arguments, cwd=cwd) as process:

            def say(text, *replies):
                self.model.script[:] = replies
                prompt = {"type": "prompt", "message": text}
                _exchange(process, prompt, lambda event: event["type"] == "agent_settled")

            def command(type, **fields):
                message = {"type": type, **fields}
                reply = _exchange(process, message, lambda event: event.get("command") == type)
                assert reply["success"], reply
                return reply.get("data")

            yield PiConversation(say, command)
