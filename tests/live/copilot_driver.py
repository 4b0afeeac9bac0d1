"""The real Copilot CLI, offline."""

from contextlib import contextmanager

from tests.live.drivers import Conversation, Hookless
from tests.support.models import Reply


class Copilot(Hookless):
    name, program, full = "copilot", "copilot", 99_000
    command = ("npm-slow/node_modules/@github/copilot-linux-*/copilot",)
    options, resume = ("--allow-all-tools", "--allow-all-paths"), ("--continue",)

    def configure(self):
        self.world.env |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_PROVIDER_MAX_PROMPT_TOKENS": "100000",
            "COPILOT_MODEL": "mock",
        }

    def shell(self, command, **more):
        return Reply(tool="bash", arguments={"command": command, "description": "run"}, **more)

    def tool(self, name, **arguments):
        return Reply(tool=f"moorline-{name}", arguments=arguments)

    @contextmanager
    def session(self, cwd=None):
        with super().session(cwd) as session:
            yield Conversation(session.say, lambda: session.say("/compact"))
