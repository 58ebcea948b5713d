"""`cuelight demo`: scripted agents, on the real socket."""

import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import anyio
from anyio.abc import TaskGroup

from cuelight import paths
from cuelight.daemon.configuration import Configuration
from cuelight.daemon.main import Daemon, Options, run_daemon
from cuelight.errors import UserError
from cuelight.launch.lease import Lease
from cuelight.protocol import client
from cuelight.protocol.claim import listening
from cuelight.protocol.wire import Caption
from cuelight.settings import Settings
from hooks.registry import KINDS
from scenes import messages
from scenes.frame import APPROVE_COLUMN, FIRST_OPTION_COLUMN, NEXT, REJECT_COLUMN, SCENE_COLUMN, STOP
from scenes.grid.peek import PEEK_AFTER
from scenes.grid.presses import GUARD, HOLD
from scenes.model import Request, RequestKind, State, Terminal

PAUSES_FOR_A_PRESS = 3  # A user gets this long when the tour cannot press for them.
PEEK_PAUSES = 4  # At the usual pace, the whole text scrolls by in this time.

Tap = Callable[[tuple[int, int], float], None]


def run_demo(socket: Path, profile: str | None, pause: float) -> None:
    """Plays on the running daemon if it has a surface, since that one holds the device."""
    with suppress(UserError):
        if surfaces := client.status(socket).surfaces:
            anyio.run(_Tour(socket, pause, None, any(each.kind != "web" for each in surfaces)).play)
            return
    outcomes: list[str] = []

    async def beside(daemon: Daemon) -> None:
        assert daemon.virtual
        outcomes.extend(await _Tour(own_socket, pause, daemon.virtual.screen.tap).play())
        daemon.quit()

    # A socket's path is limited. These short names fit wherever the usual daemon's socket does.
    with tempfile.TemporaryDirectory(prefix="", dir=paths.private(paths.runtime_folder())) as folder:
        own_socket, settings = Path(folder) / "s", Settings(shared_codex=False, decision_log=False)
        options = Options(own_socket, Configuration(profile, settings), virtual=True, demo=beside)
        with listening(own_socket) as claim:
            run_daemon(options, claim)
    launchers = " or ".join(f"`cuelight {kind}`" for kind in KINDS)
    print("\n".join([*outcomes, f"Now try it for real: {launchers}."]))


def _shell(command: str) -> Request:
    return Request(command, command, "Shell", command=command)


_TONE = Request("tone", "Which tone?", question=True, options=("Formal", "Friendly"))


class _Agent:
    def __init__(self, socket: Path, branch: str, command: str = "") -> None:
        self.lease = Lease(
            socket, "demo", messages.Describe("shop", "", True, command), Terminal(), demo=True
        )
        self.lease.say(messages.Checkout("shop", branch))
        self.line, self.asked = 0, ""
        self.order: messages.Order | None = None
        self.lease.on_row = lambda row: setattr(self, "line", row.row if row else 0)

    def say(self, news: messages.News) -> None:
        self.order, self.asked = None, news.request.id if isinstance(news, messages.Ask) else ""
        self.lease.say(news, self._obey)

    async def finish(self, prompt: str, result: str, *calls: messages.TurnNews) -> None:
        for news in messages.Prompted(prompt), *calls, messages.Report(State.SUCCESS, result, cue="idle"):
            self.say(news)
        await anyio.sleep(0.1)  # Next takes the oldest first.

    def _obey(self, order: messages.Order) -> None:
        self.order = order
        self.lease.say(messages.Receipt(order.receipt))


class _Tour:
    def __init__(self, socket: Path, pause: float, tap: Tap | None, has_a_grid: bool = True) -> None:
        self._pause, self._tap, self._has_a_grid = max(pause, GUARD + 0.2), tap, has_a_grid
        self._agents = [_Agent(socket, "api"), _Agent(socket, "docs"), _Agent(socket, "main", "make")]
        self._agents += [_Agent(socket, branch) for branch in ("perf", "login", "cart")]
        self._outcomes: list[str] = []

    async def play(self) -> list[str]:
        async with anyio.create_task_group() as leases:
            await self._seat(leases, self._agents[:3])
            await self._day_in_brief(*self._agents[:3])
            await self._requests(*self._agents[:3])
            await self._seat(leases, self._agents[3:])
            await self._lunch(*self._agents[1:])
            await self._after_lunch(*self._agents[1:])
            for agent in self._agents:
                await agent.lease.end()
            leases.cancel_scope.cancel()
        return self._outcomes

    async def _seat(self, leases: TaskGroup, agents: list[_Agent]) -> None:
        for agent in agents:
            leases.start_soon(agent.lease.keep)
            agent.say(messages.Report(State.RUNNING, stop="turn"))
            with anyio.move_on_after(2):
                while not agent.line:
                    await anyio.sleep(0.02)

    async def _day_in_brief(self, api: _Agent, docs: _Agent, build: _Agent) -> None:
        build.say(messages.Work({"build": "make build"}))
        await self._tell("Three agents in one project, a row each. Two blue lights mean working.")
        api.say(messages.Ask(tests := _shell("npm test")))
        await self._tell("One asks to run a command, and turns amber.")
        edits = messages.Changed((messages.Change("guide.md", 80),))
        await docs.finish("write the guide", "Half is done.", edits)
        await self._tell("Another finishes, and turns green.")
        await self._next(
            api,
            "Next, the third top button, takes you to each. Requests come first.",
            "The strip at the top has each, and so has Next. Requests come first.",
        )
        caption = Caption("In tmux you would now be in its pane. The green pad approves.", "Approve it.")
        await self._ask(api, tests, caption, APPROVE_COLUMN)
        await self._next(docs, "Next again takes you to the result.")
        cue = Caption(
            "The teal pad is a cue: it tells this agent to continue.",
            "The teal button under that result is a cue: it tells this agent to continue.",
        )
        await self._step(docs, cue, (FIRST_OPTION_COLUMN, docs.line))
        self._outcomes.append(
            f"docs: {docs.order.text if isinstance(docs.order, messages.Cue) else 'no cue'}"
        )
        docs.say(messages.Report(State.RUNNING, stop="turn"))
        await self._tell("All three are at work again. That is most of a day.")

    async def _requests(self, api: _Agent, docs: _Agent, build: _Agent) -> None:
        await self._show_progress(api)
        edit = Request("edit", "src/cart.py", "Edit", kind=RequestKind.EDIT)
        caption = Caption(
            "The fourth pad says what is asked: blue is an edit.",
            "The fourth light says what is asked: blue is an edit. Approve it.",
        )
        await self._ask(api, edit, caption, APPROVE_COLUMN)
        docs.say(messages.Ask(push := _shell("git push --force")))
        await self._peek(docs)
        caption = Caption(
            "A red fourth pad means risky. The last pad rejects.",
            "A red fourth light means risky. Reject it.",
        )
        await self._ask(docs, push, caption, REJECT_COLUMN)
        caption = Caption("A risky command: hold to approve.")
        await self._ask(api, _shell("rm -rf dist"), caption, APPROVE_COLUMN, HOLD + 0.3)
        caption = Caption(
            "The build has run for too long. Select it by its Scene button, at the right.",
            "The build has run for too long. Open it from the list.",
        )
        await self._step(build, caption, (SCENE_COLUMN, build.line), awaited=False)
        caption = Caption("Stop, near the top right, ends only that one.")
        await self._step(build, caption, STOP)
        self._outcomes.append(f"build: {'stopped' if build.order else 'not stopped'}")
        build.say(messages.Report(State.CANCELLED if build.order else State.IDLE))

    async def _lunch(self, docs: _Agent, build: _Agent, perf: _Agent, login: _Agent, cart: _Agent) -> None:
        await self._tell("You start three more, and go to lunch.")
        docs.say(messages.Ask(_TONE))
        build.say(messages.Report(State.ERROR, "It was killed in mid-turn."))
        perf.say(messages.Work(background=1))
        await perf.finish("profile the search", "The profiler is running.")
        await login.finish("start afresh", "Done.", messages.Ran("git reset --hard"))
        edits = messages.Changed((messages.Change("cart.py", 30), messages.Change("vat.py", 12)))
        result = "One test still fails.\n\nShall I update its fixture?"
        await cart.finish("fix VAT rounding", result, edits, messages.Ran("sh test.sh", failed=True))
        await self._tell("You are back. One has a question, one has crashed, and three are ready.")

    async def _after_lunch(
        self, docs: _Agent, build: _Agent, perf: _Agent, login: _Agent, cart: _Agent
    ) -> None:
        await self._next(docs, "Next: the question.")
        await self._ask(docs, _TONE, Caption("Its options are lilac."), FIRST_OPTION_COLUMN + 1)
        await self._next(build, "Next: the crash. Its red dims once you have seen it.")
        await self._next(perf, "Next: a result. Blue beside the green means that a command still runs.")
        await self._next(login, "Next: red beside the green means that something risky ran unasked.")
        await self._next(cart, "Next: white beside the green means that it ends on a question.")
        await self._tell("That is the tour.")

    async def _next(self, agent: _Agent, *words: str) -> None:
        await self._step(agent, Caption(*words), NEXT, awaited=False)

    async def _show_progress(self, agent: _Agent) -> None:
        self._narrate(
            Caption(
                "With a plan, pads 5-8 fill up as its steps are done.",
                "With a plan, a bar under its row grows as its steps are done.",
            )
        )
        plan = {
            "Read the code": "rg total",
            "Fix the sum": "Edit src/cart.py",
            "Test it": "npm test",
            "Tidy up": "",
        }
        for done, (step, call) in enumerate(plan.items()):
            agent.say(messages.Progress(done, len(plan), step))
            agent.say(
                messages.Work({step: call} if call else {}, subagents=done % 2, context=0.2 + done / 10)
            )
            await anyio.sleep(self._pause / 2)

    async def _peek(self, agent: _Agent) -> None:
        self._narrate(
            Caption(
                "Keep a Scene button down to read that row's name and request.",
                "Open a row to read its whole request.",
            )
        )
        seconds = PEEK_AFTER + self._pause * PEEK_PAUSES
        if self._tap:
            await anyio.sleep(self._pause)
            self._tap((SCENE_COLUMN, agent.line), seconds)
        await anyio.sleep(seconds + 0.1)

    def _narrate(self, caption: Caption) -> None:
        self._agents[0].lease.say(caption)
        if not self._tap:  # The surface may be a device, which shows no text.
            print(caption.text if self._has_a_grid else caption.for_a_screen or caption.text, flush=True)

    async def _tell(self, words: str) -> None:
        self._narrate(Caption(words))
        await anyio.sleep(self._pause)

    async def _ask(
        self, agent: _Agent, request: Request, caption: Caption, column: int, hold: float = 0.06
    ) -> None:
        if request.id != agent.asked:
            agent.say(messages.Ask(request))
        await self._step(agent, caption, (column, agent.line), hold)
        choice = agent.order.choice if isinstance(agent.order, messages.Answer) else None
        self._outcomes.append(f"{request.summary}: {choice or 'no answer'}")
        agent.say(messages.Withdraw(request.id))

    async def _step(
        self,
        agent: _Agent,
        caption: Caption,
        place: tuple[int, int],
        hold: float = 0.06,
        awaited: bool = True,
    ) -> None:
        """The user gets a moment to press. Then, on its own pad, the tour presses for them."""

        async def order_within(seconds: float) -> bool:
            with anyio.move_on_after(seconds):
                while not (awaited and agent.order):
                    await anyio.sleep(0.02)
            return awaited and agent.order is not None

        self._narrate(caption)
        if not await order_within(self._pause * (1 if self._tap else PAUSES_FOR_A_PRESS)) and self._tap:
            self._tap(place, hold)
            await order_within(hold + (2 if awaited else 0.1))
