"""Small transcripts in the shape that Copilot CLI writes."""

import uuid

from tests.support.transcripts import Lines


class Copilot(Lines):
    host = "copilot"

    def __init__(self, world, **options):
        super().__init__(world, **options)
        self.add("session.start", sessionId=self.id, context={"cwd": self.cwd, "branch": "master"})

    @property
    def path(self):
        return self.world.home / f".copilot/session-state/{self.id}/events.jsonl"

    def add(self, type, agent_id=None, **data):
        record = {"type": type, "data": data, "id": str(uuid.uuid4()), "timestamp": self._now()}
        return self._append(record | ({"agentId": agent_id} if agent_id else {}))

    def user(self, text, **more):
        sent = f"<current_datetime>now</current_datetime>\n\n{text}"
        return self.add("user.message", content=text, transformedContent=sent, **more)

    def agent(self, text, **more):
        return self.add("assistant.message", content=text, toolRequests=[], **more)

    def call(self, tool, arguments, output="", **outcome):
        call = {"toolCallId": f"call_{uuid.uuid4().hex[:8]}"}
        request = {**call, "name": tool, "arguments": arguments}
        self.add("assistant.message", content="", toolRequests=[request])
        self.add("tool.execution_start", **call, toolName=tool, arguments=arguments)
        outcome = {"success": True, "result": {"content": output}, **outcome}
        return self.add("tool.execution_complete", **call, **outcome)

    def run(self, command, output="", status=0):
        text = f"{output}\n<shellId: 0 completed with exit code {status}>"
        return self.call("bash", {"command": command}, text, shellExecution={"exitCode": status})

    def compact(self, summary="Work goes on."):
        self.add("session.compaction_start")
        return self.add("session.compaction_complete", success=True, summaryContent=summary)
