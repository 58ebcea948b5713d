"""Scripted stand-ins for the model APIs. The prompt says what the model will do."""

import json
import re
import threading
import time
import uuid
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:12]}"


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_POST(self):
        with suppress(ConnectionError):  # an agent hangs up when its turn is interrupted
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.server.requests.append(request)
            self.answer(request)

    def start(self, status, content_type):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()

    def reply(self, status, body):
        self.start(status, "application/json")
        self.wfile.write(json.dumps(body).encode())

    def event(self, kind, **fields):
        self.wfile.write(f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode())


class CodexModel(Handler):
    """shell CMD (asks), run CMD, leave CMD (in the background), two, patch, call NAME JSON, hang, fail.

    `calls JSON` makes several calls at once, and `steps JSON` one after another.
    `gated PROMPT` waits for the test to open the gate.
    `js SOURCE` calls tools from JavaScript, as most real models do.
    `says JSON` answers with that text, and `write JSON` adds a file, given its path and its content.
    `flaky` drops its stream until the gate opens. `limit` is a usage limit, which ends at RESETS.
    """

    RESETS = 4_000_000_000
    used = 40  # per cent of five hours

    def end_headers(self):
        for window, used, minutes in ("primary", self.used, 300), ("secondary", 10, 10080):
            fields = {
                "used-percent": used,
                "window-minutes": minutes,
                "reset-at": self.RESETS + minutes - 300,
            }
            for name, value in fields.items():
                self.send_header(f"x-codex-{window}-{name}", str(value))
        super().end_headers()

    def answer(self, body):
        prompt, answered = self.latest_prompt(body["input"])
        word, _, rest = prompt.partition(" ")
        self.server.inputs.append(prompt)
        if self.server.is_stalled or (self.server.holds_names and "task title" in prompt):
            self.server.has_held_one |= "task title" not in prompt
            self.server.gate.wait(60)
        self.server.tools += body.get("tools", [])
        texts = [
            part.get("text", "")
            for item in body["input"]
            if item.get("role") == "user"
            for part in item["content"]
        ]
        self.server.replies |= {text for text in texts if text.startswith("<send_user_message_question")}
        self.server.outputs += [item["output"] for item in body["input"][-1:] if "output" in item]
        if word == "fail" and prompt not in self.server.failed:  # a retry succeeds
            self.server.failed.add(prompt)
            return self.reply(400, {"error": {"message": "mock failure"}})
        if word == "limit":
            self.used = 100
            return self.reply(429, {"error": {"type": "usage_limit_reached", "resets_at": self.RESETS}})
        self.start(200, "text/event-stream")
        response = {"id": new_id("resp")}
        self.event("response.created", response=response)
        if word == "flaky" and not self.server.gate.wait(1):
            return None
        while word == "hang":
            self.event("response.in_progress", response=response)
            time.sleep(0.5)
        items = [self.say("Done.")] if answered else None
        if word == "steps":
            items = self.script(*[*json.loads(rest), "say done"][answered].split(" ", 1))
        elif "task title" in prompt:
            items = [self.say('{"title": "A made-up name"}')]
        for item in items or self.script(word, rest):
            self.event("response.output_item.done", item=item)
        usage = {"input_tokens": 47_000, "output_tokens": 500, "total_tokens": 47_500}
        return self.event("response.completed", response=response | {"usage": usage})

    def latest_prompt(self, items):
        answered = 0
        for item in reversed(items):
            answered += item.get("type", "").endswith("_call_output")
            if item.get("role") == "user" and not (text := item["content"][-1].get("text", "")).startswith(
                "<"
            ):
                return text.strip(), answered
        return "", answered

    def script(self, word, rest):
        if word == "gated":
            self.server.gate.wait(60)
            return self.script(*rest.split(" ", 1))
        if word == "calls":
            return [item for each in json.loads(rest) for item in self.script(*each.split(" ", 1))]
        if word == "shell":
            return [self.ask(rest)]
        if word in ("run", "leave"):
            return [self.call("exec_command", cmd=rest, yield_time_ms=30000 if word == "run" else 250)]
        if word == "two":
            return [self.ask("touch first.txt"), self.ask("touch second.txt")]
        if word == "patch":
            body = (
                f"Update File: old\n*** Move to: {rest}\n@@\n-a\n+b"
                if rest
                else "Add File: hello.txt\n+hello"
            )
            return [self.custom("apply_patch", f"*** Begin Patch\n*** {body}\n*** End Patch\n")]
        if word == "write":
            path, content = json.loads(rest)
            lines = "".join(f"+{line}\n" for line in content.splitlines())
            return [
                self.custom("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n")
            ]
        if word == "says":
            return [self.say(json.loads(rest))]
        if word == "js":
            return [self.custom("exec", rest)]
        if word == "call":
            name, _, arguments = rest.partition(" ")
            return [self.call(name, **json.loads(arguments))]
        return [self.say("Hello from the mock.")]

    def say(self, text):
        content = [{"type": "output_text", "text": text}]
        return {"type": "message", "role": "assistant", "id": new_id("msg"), "content": content}

    def call(self, name, /, **arguments):
        namespace, _, name = name.rpartition(".")
        item = {"type": "function_call", "call_id": new_id("call"), "name": name}
        return item | {"arguments": json.dumps(arguments)} | ({"namespace": namespace} if namespace else {})

    def custom(self, name, text):
        return {"type": "custom_tool_call", "call_id": new_id("call"), "name": name, "input": text}

    def ask(self, command):
        escalated = {"sandbox_permissions": "require_escalated", "justification": "May I run this?"}
        return self.call("exec_command", cmd=command, **escalated)


class ClaudeModel(Handler):
    """After "mock:": bash CMD, ask, plan, agent PROMPT, tools JSON, write SIZE PATH, error, slow SECONDS.

    `steps JSON` is like `tools`, but makes one call after another. A last step that is a string is said.
    `busy` is refused with a 429 until the test opens the gate. `quota JSON` has the share of five hours
    that is used, and when they reset. It is refused if that is all.
    """

    limits: tuple[tuple[str, object], ...] = ()

    def end_headers(self):
        for name, value in self.limits:
            self.send_header(f"anthropic-ratelimit-unified-{name}", str(value))
        super().end_headers()

    def limit(self, used, resets):
        """Returns whether the request is refused."""
        self.limits = (
            *(("status", "rejected" if used >= 1 else "allowed"), ("representative-claim", "five_hour")),
            *(("reset", resets), ("5h-utilization", used), ("5h-reset", resets)),
            *(("7d-utilization", 0.25), ("7d-reset", resets + 86_400)),
        )
        return used >= 1

    def answer(self, request):
        if "count_tokens" in self.path:
            return self.reply(200, {"input_tokens": 10})
        name, argument = self.directive(request)
        self.server.inputs.append(name)
        if self.server.is_stalled:
            self.server.gate.wait(60)
        if name == "error":
            return self.reply(
                400, {"type": "error", "error": {"type": "api_error", "message": "mock failure"}}
            )
        if (name == "busy" and not self.server.gate.is_set()) or (
            name == "quota" and self.limit(*json.loads(argument))
        ):
            return self.reply(
                429, {"type": "error", "error": {"type": "rate_limit_error", "message": "mock limit"}}
            )
        blocks = self.script(name, argument)
        stop = "tool_use" if blocks[-1]["type"] == "tool_use" else "end_turn"
        message = {"id": new_id("msg"), "type": "message", "role": "assistant", "model": request["model"]}
        message["usage"] = {"input_tokens": 10, "cache_read_input_tokens": 49_990, "output_tokens": 1}
        if not request.get("stream"):
            return self.reply(200, {**message, "content": blocks, "stop_reason": stop})
        self.start(200, "text/event-stream")
        self.event("message_start", message={**message, "content": [], "stop_reason": None})
        for _ in range(int(argument) if name == "slow" else 0):
            self.event("ping")
            time.sleep(1)
        for index, block in enumerate(blocks):
            if block["type"] == "text":
                empty, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
            else:
                empty = {**block, "input": {}}
                delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
            self.event("content_block_start", index=index, content_block=empty)
            self.event("content_block_delta", index=index, delta=delta)
            self.event("content_block_stop", index=index)
        self.event("message_delta", delta={"stop_reason": stop}, usage={"output_tokens": 5})
        return self.event("message_stop")

    def directive(self, request):
        """From what was said since the last assistant message. Side requests have no tools."""
        found = ("", "")
        for message in request.get("messages", []) if request.get("tools") else []:
            content = message["content"]
            if message["role"] == "assistant":
                left = json.loads(found[1])[1:] if found[0] == "steps" else None
                found = ("steps", json.dumps(left)) if left else ("", "")
                continue
            for block in [{"text": content}] if isinstance(content, str) else content:
                if match := re.search(r"(?:^|hook .*?\s)mock:(\w+) *(.*)", block.get("text", "")):
                    found = match.groups()
                elif block.get("text", "").startswith("[Request interrupted"):
                    found = ("", "")
                elif found[0] == "error" and block.get("text", "").strip() == "Continue":
                    found = ("", "")  # The prompt that has failed is sent again before a retry.
        return found

    def script(self, name, argument):
        if name == "bash":
            return [self.tool("Bash", command=argument, description="Scripted command")]
        if name == "ask":
            options = [{"label": colour, "description": f"Use {colour}"} for colour in ("Red", "Green")]
            question = {"question": "Which colour?", "header": "Colour", "multiSelect": False}
            return [self.tool("AskUserQuestion", questions=[question | {"options": options}])]
        if name == "plan":
            return [{"type": "text", "text": "1. Do the thing."}, self.tool("ExitPlanMode")]
        if name == "agent":
            return [self.tool("Agent", description="Task", prompt=argument, subagent_type="general-purpose")]
        if name == "write":
            size, _, path = argument.partition(" ")
            return [self.tool("Write", file_path=path, content="x" * int(size))]
        if name == "steps":
            step = json.loads(argument)[0]
            return [
                {"type": "text", "text": step} if isinstance(step, str) else self.tool(step[0], **step[1])
            ]
        if name == "tools":
            return [self.tool(tool, **arguments) for tool, arguments in json.loads(argument)]
        return [{"type": "text", "text": "Done."}]

    def tool(self, name, /, **arguments):
        return {"type": "tool_use", "id": new_id("toolu"), "name": name, "input": arguments}


class CallingModel(Handler):
    """After "mock:": tools JSON makes those calls at once, slow SECONDS streams for that long, and error.

    `late JSON` is like `tools`, once the test has opened the gate. `quota` is Google's refusal for the day.
    `steps JSON` gives one step for each reply: a list of calls, or the text that ends the turn.
    `long SIZE` says that many characters and then a question. `busy` is a 429 until the gate is open.
    """

    def answer(self, request):
        name, argument = "", ""
        for role, text in self.messages(request) if request.get("tools") else []:
            if role in ("assistant", "model"):
                left = json.loads(argument)[1:] if name == "steps" else None
                name, argument = ("steps", json.dumps(left)) if left else ("", "")
            elif role == "user" and (
                found := re.search(r'(?:^"?|: )mock:(\w+) *(.*?)"?$', text, re.MULTILINE)
            ):
                name, argument = found.groups()
            elif role == "user" and name == "error" and re.search(r"^Continue$", text, re.MULTILINE):
                name = ""  # The prompt that has failed is sent again before a retry.
        self.server.inputs.append(name)
        if name == "error":
            return self.reply(400, {"error": {"code": 400, "message": "mock failure"}})
        if name == "quota":
            detail = {"@type": "type.googleapis.com/google.rpc.QuotaFailure"}
            details = [detail | {"violations": [{"quotaId": "RequestsPerDay"}]}]
            return self.reply(429, {"error": {"code": 429, "message": "mock quota", "details": details}})
        if name == "late" or self.server.is_stalled:
            self.server.gate.wait(60)
        if name == "busy" and not self.server.gate.is_set():
            return self.reply(429, {"error": {"code": 429, "message": "mock rate limit"}})
        step = json.loads(argument) if name in ("tools", "late", "steps") else "Done."
        step = step[0] if name == "steps" else step
        if name == "long":
            lines = (" ".join(new_id("word") for _ in range(50)) for _ in range(int(argument) // 900))
            step = "\n".join([*lines, "", "Shall I go on?"])  # Gemini takes repeated words for a loop.
        calls, text = ([], step) if isinstance(step, str) else (step, "Done.")
        return self.respond(request, calls, text, seconds=int(argument) if name == "slow" else 0)

    def stream(self, filler, seconds, *chunks):
        self.start(200, "text/event-stream")
        for chunk in [filler] * seconds + list(chunks):
            self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())
            time.sleep(chunk is filler)


class ChatModel(CallingModel):
    """The Chat Completions API, for OpenCode and Copilot CLI."""

    def do_GET(self):
        self.reply(200, {"object": "list", "data": [{"id": "mock", "object": "model"}]})

    def messages(self, request):
        for message in request["messages"]:
            content = message.get("content") or ""
            parts = [content] if isinstance(content, str) else [part.get("text", "") for part in content]
            yield message["role"], "\n".join(parts)

    def respond(self, request, calls, text, seconds):
        functions = [{"name": name, "arguments": json.dumps(arguments)} for name, arguments in calls]
        made = [
            {"index": index, "id": new_id("call"), "type": "function", "function": function}
            for index, function in enumerate(functions)
        ]
        message = {"role": "assistant"} | ({"tool_calls": made} if made else {"content": text})
        finish = "tool_calls" if made else "stop"
        head = {"id": new_id("chat"), "created": int(time.time()), "model": request["model"]}
        usage = {"usage": {"prompt_tokens": 24_970, "completion_tokens": 30, "total_tokens": 25_000}}
        if not request.get("stream"):
            choices = [{"index": 0, "message": message, "finish_reason": finish}]
            return self.reply(200, head | usage | {"object": "chat.completion", "choices": choices})

        def chunk(delta, reason=None):
            choices = [{"index": 0, "delta": delta, "finish_reason": reason}]
            return head | {"object": "chat.completion.chunk", "choices": choices}

        filler = chunk({"role": "assistant", "content": "."})
        self.stream(filler, seconds, chunk(message), chunk({}, finish) | usage)
        return self.wfile.write(b"data: [DONE]\n\n")


class GeminiModel(CallingModel):
    def messages(self, request):
        for message in request["contents"]:
            for part in message.get("parts", [])[: 1 if message.get("role") == "model" else None]:
                yield message.get("role"), part.get("text", "")

    def respond(self, request, calls, text, seconds):
        if "countTokens" in self.path:
            return self.reply(200, {"totalTokens": 10})
        tools = [each["name"] for group in request.get("tools", []) for each in group["functionDeclarations"]]
        if not calls and "complete_task" in tools:  # a subagent must end this way
            calls = [("complete_task", {"result": {"response": "Done."}})]
        parts = [{"functionCall": {"name": name, "args": arguments}} for name, arguments in calls]
        content = {"role": "model", "parts": parts or [{"text": text}]}
        usage = {"promptTokenCount": 262_114, "candidatesTokenCount": 30, "totalTokenCount": 262_144}
        last = {"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage}
        if "streamGenerateContent" not in self.path:
            return self.reply(200, last)
        filler = {"candidates": [{"content": {"role": "model", "parts": [{"text": "."}]}}]}
        return self.stream(filler, seconds, last)


class Server(ThreadingHTTPServer):
    def forget(self):
        self.failed, self.outputs, self.inputs, self.gate = set(), [], [], threading.Event()
        self.tools, self.replies, self.is_stalled = [], set(), False
        self.requests, self.holds_names, self.has_held_one = [], False, False


@contextmanager
def serving(handler, listener=None):
    server = Server(("127.0.0.1", 0), handler)
    if listener:
        server.socket.close()
        server.socket, server.server_port = listener, listener.getsockname()[1]
    server.forget()
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
