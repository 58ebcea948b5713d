"""Models of the agents whose launcher follows them: through a server, through a plugin, or as `ask`."""

import json
from asyncio import Event, sleep
from math import inf

import anyio
import msgspec

from hooks.codex.private.rows import PrivateRows
from hooks.codex.server.client import ServerClient
from hooks.codex.server.items import Told
from hooks.codex.server.rpc import Declined, Envelope
from hooks.plugin.pipe import Pipe
from hooks.plugin.terminal_rows import TerminalRows
from hooks.registry import adapter_for
from tests.simulation.agents import OPTIONS, Agent, option_numbers, verdict_in
from tests.simulation.clients import HEARTBEAT
from tests.simulation.facts import APPROVE, REJECT


class LivePrompts(Agent):
    """Its requests have ids, and it says when each is settled."""

    def __init__(self, world, name):
        super().__init__(world, name)
        self.session, self.by_id = f"{name}-session", {}
        self._prompted = Event()

    async def between_turns(self):
        """Its user may be slow with the next prompt, and a cue may come first."""
        self.process.call_later(self.chance.choice((0, 1, 4, 12)), self._prompted.set)
        await self._prompted.wait()
        self._prompted = Event()

    def hear_cue(self, text):
        """Returns whether it was idle, and so has taken it."""
        if self.is_in_turn or self._prompted.is_set():
            return False
        self.checker.cued(self.name, text)
        self._prompted.set()
        return True

    async def call(self, batch):
        for asked in batch:
            self.by_id[asked.id] = asked
            self.ask(asked)
            self.announce(asked)
            self.wait_for_keyboard(asked)
        for asked in batch:
            await asked.settled.wait()

    def announce(self, asked):
        raise NotImplementedError


class CodexServer(LivePrompts):
    kind = "codex"
    most_at_once = 3

    async def start(self):
        self._outgoing, self.incoming = anyio.create_memory_object_stream(inf)
        self._status, self._latest_turn = {"type": "idle"}, None
        rows = PrivateRows(TerminalRows(None, None, self.lease))
        self.launcher.spawn(ServerClient(_Rpc(self), rows, Told()).run())
        await sleep(0.01)

    async def begin_turn(self):
        self._latest_turn = {"id": self.turn, "status": "inProgress"}
        self._change_status({"type": "active"})
        self._notify("turn/started", turn=self._latest_turn)

    def announce(self, asked):
        self._change_status({"type": "active", "activeFlags": ["waitingOnApproval"]})
        method = "item/commandExecution/requestApproval"
        self._notify(method, _server_id(asked), command=asked.text, cwd=self.cwd)

    def on_settled(self, asked, by_pad):
        self._notify("serverRequest/resolved", requestId=_server_id(asked))
        if not self.open:
            self._change_status({"type": "active"})

    async def end_turn(self):
        ending = "interrupted" if self.is_stopped else self.chance.choice(("completed", "failed"))
        self._latest_turn = {"id": self.turn, "status": ending}
        self._change_status({"type": "idle"})
        self._notify("turn/completed", turn=self._latest_turn)
        if not self.is_stopped:
            self.checker.has_result(self.name)

    def serve(self, call):
        match call.method:
            case "thread/loaded/list":
                return {"data": [self.session]}
            case "thread/read" | "thread/resume":
                return {"thread": {"id": self.session, "status": self._status, "cwd": self.cwd}}
            case "thread/turns/list":
                return {"data": [self._latest_turn] if self._latest_turn else []}
            case "thread/items/list":
                return {"data": [{"item": {"type": "userMessage"}}]}
            case "turn/interrupt" if self._latest_turn == {"id": call.turn_id, "status": "inProgress"}:
                self.hear_stop()
            case "turn/interrupt":
                raise Declined("that turn is over")
            case "thread/queue/add":
                self._is_queued = not self.hear_cue(call.input[0]["text"])
                return {"queuedSubmission": {"id": "queued"}}
            case "thread/queue/start":
                raise Declined("a turn has begun")
            case "thread/queue/delete":
                return {"deleted": self._is_queued}
        return {"data": []}

    def _change_status(self, status):
        if status != self._status:
            self._status = status
            self._notify("thread/status/changed", status=status)

    def _notify(self, method, server_id=None, **params):
        content = msgspec.Raw(msgspec.json.encode({"threadId": self.session} | params))
        self._outgoing.send_nowait(Envelope(server_id, method, content))


class _Rpc:
    is_lost = False

    def __init__(self, server):
        self.incoming, self._server = server.incoming, server

    async def call(self, call):
        return msgspec.convert(self._server.serve(call), call.result)

    async def send(self, id, result):
        meanings = {APPROVE: {"decision": "accept"}, REJECT: {"decision": "decline"}}
        self._server.hear_verdict(self._server.by_id[f"call-{id}"], verdict_in(result, meanings))


def _server_id(asked):
    return int(asked.id.removeprefix("call-"))


class PluginAgent(LivePrompts):
    async def start(self):
        rows = TerminalRows(self._no_other_row, self._no_other_row, self.lease)
        self._pipe = Pipe(
            adapter_for(self.kind).module("plugin_decoder").Decoder, self._read, rows, self._complain
        )

    def emit(self, event):
        self.launcher.call_soon(self._pipe.hear, msgspec.json.encode({"event": event}))

    def serve(self, method, argument):
        raise NotImplementedError

    def _read(self, line):
        self.process.call_soon(self._answer, json.loads(line))

    def _answer(self, call):
        if call["method"] == "cue":
            result = {"sent": True} if self.hear_cue(call["argument"]["text"]) else {"refused": "it is busy"}
        else:
            result = self.serve(call["method"], call["argument"])
        reply = {"id": call["id"], "result": result}
        self.launcher.call_soon(self._pipe.hear, msgspec.json.encode(reply))

    def _no_other_row(self, *row):
        self._complain("one conversation needs only one row")

    def _complain(self, trouble):
        self.launcher.call_soon(_fail, f"{self.name}: {trouble}")  # the pipe would catch it here


def _fail(trouble):
    raise RuntimeError(trouble)


class Copilot(PluginAgent):
    kind = "copilot"
    most_at_once = 3

    async def start(self):
        await super().start()
        self._emit("started", sessionId=self.session, directory=self.cwd)
        self._emit("screen", shown=True)
        await sleep(0.01)

    async def begin_turn(self):
        self._emit("user.message")

    def announce(self, asked):
        call = {"kind": "shell", "fullCommandText": asked.text, "toolCallId": asked.id}
        self._emit("permission.requested", requestId=asked.id, permissionRequest=call)

    def on_settled(self, asked, by_pad):
        self._emit("permission.completed", requestId=asked.id)

    async def end_turn(self):
        self._emit("session.idle", aborted=self.is_stopped)
        if not self.is_stopped:
            self.checker.has_result(self.name)
        self.turn = None

    def serve(self, method, argument):
        if method == "permissions.handlePendingPermissionRequest":
            asked = self.by_id[argument["requestId"]]
            was_open = asked in self.open
            argument["result"].pop("feedback", None)
            meanings = {APPROVE: {"kind": "approve-once"}, REJECT: {"kind": "reject"}}
            self.hear_verdict(asked, verdict_in(argument["result"], meanings))
            return {"success": was_open}
        if method == "interruptMainTurn":
            if self.turn:
                self.hear_stop()
            return {"interrupted": bool(self.turn)}
        return {"items": []}

    def _emit(self, kind, **data):
        self.emit({"type": kind, "data": data})


class OpenCode(PluginAgent):
    kind = "opencode"
    asks_questions = True

    async def start(self):
        await super().start()
        self._emit("started", directory=self.cwd)
        self._emit("session.created", info={"id": self.session})
        self._emit("screen", shown=self.session, dialog=False, agent="build")

    async def begin_turn(self):
        self._emit("session.status", status={"type": "busy"})

    def announce(self, asked):
        if asked.question.options:
            question = {"question": asked.text, "options": [{"label": label} for label in OPTIONS]}
            self._emit("question.asked", id=asked.id, questions=[question])
            return
        command = {"command": asked.text}
        self._emit("call", callID=asked.id, tool="bash", args=command)
        self._emit(
            "permission.asked", id=asked.id, permission="bash", metadata=command, tool={"callID": asked.id}
        )

    def on_settled(self, asked, by_pad):
        if asked.question.options:
            self._emit("question.replied", requestID=asked.id)
            return
        self._emit(
            "permission.replied", requestID=asked.id, reply="once" if asked.verdict == APPROVE else "reject"
        )
        self._emit("message.part.updated", part={"callID": asked.id, "state": {"status": "completed"}})

    async def end_turn(self):
        self._emit("session.status", status={"type": "idle"})
        self.turn = None

    def serve(self, method, argument):
        match argument["url"].split("/")[1:]:
            case ["permission" | "question", request_id, "reply"]:
                asked, reply = self.by_id[request_id], argument["body"]
                if asked not in self.open:
                    return {"status": 404}
                reply.pop("message", None)
                meanings = {APPROVE: {"reply": "once"}, REJECT: {"reply": "reject"}}
                if asked.question.options:
                    meanings = option_numbers(lambda label: {"answers": [[label]]})
                self.hear_verdict(asked, verdict_in(reply, meanings))
            case ["session", _, "abort"] if self.turn:
                self.hear_stop()
        return {"status": 200, "data": []}

    def _emit(self, kind, **properties):
        self.emit({"type": kind, "properties": {"sessionID": self.session} | properties})


class Script(Agent):
    """It speaks the socket's protocol itself, as `ask` does: each request has a connection, and blocks."""

    kind = "script"
    has_launcher = False

    def question(self, text, **facts):
        return super().question(text, timeout=self.world.approval_timeout, **facts)

    def become(self, state):
        super().become(state if self.open else None)

    def die(self):
        if self.open and self._link:
            self._link.hang_up()
        self.checker.is_now(self.name, None)  # Its row goes with its connection, and is no failure.
        super().die()

    async def call(self, batch):
        (asked,) = batch
        self.ask(asked)
        self._link = self.world.connect(self.process, self._hear, self._give_up)
        if not self._link:
            self._give_up()
            return
        self._silence = self.process.call_later(HEARTBEAT, self._give_up)
        request = {
            "id": asked.id,
            "summary": asked.text,
            "command": asked.text,
            "timeout": asked.question.timeout,
        }
        self._send(type="lease", version=1, kind=self.kind, id=asked.text, heartbeat=True)
        self._send(type="describe", label=self.name)
        self._send(type="ask", request=request)
        await asked.settled.wait()
        self._silence.cancel()
        self._link.hang_up()
        await sleep(0.5)  # so that its last row has gone before its next comes

    def _send(self, **message):
        self._link.send(msgspec.json.encode(message) + b"\n")

    def _hear(self, line):
        if not self.open:
            return
        self._silence.cancel()
        self._silence = self.process.call_later(HEARTBEAT, self._give_up)
        match json.loads(line):
            case {"type": "ping"}:
                self._send(type="pong")
            case {"type": "answer", "ending": "chosen", "choice": choice, "receipt": receipt}:
                self._send(type="receipt", receipt=receipt)
                self.hear_verdict(self.open[0], choice)
            case {"type": "answer"}:
                self._give_up()

    def _give_up(self):
        for asked in list(self.open):
            self.checker.let_go(asked.question)
            self.settle(asked, None, "nobody")
