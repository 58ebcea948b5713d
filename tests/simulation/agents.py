"""What every model agent does: it works through turns, asks, and is answered at its keyboard or by the pad.

A subclass says each step in the dialect of one real agent.
"""

import json
from asyncio import Event, sleep
from itertools import count

from tests.simulation.clients import ModelLease
from tests.simulation.facts import APPROVE, ASKING, AT_REST, GONE, REJECT, RUNNING, STOP, Question

OPTIONS = ("red", "green", "blue")
QUESTIONS = 0.07  # their share of all requests


class Asked:
    """One of an agent's requests, from when it asks until it is settled."""

    def __init__(self, number, question):
        self.id, self.question, self.text = f"call-{number}", question, question.text
        self.verdict, self.settled = None, Event()

    def is_open(self):
        return not self.settled.is_set()


class Agent:
    kind = ""
    has_launcher = True
    asks_questions = False
    most_at_once = 1

    def __init__(self, world, name):
        self.world, self.name, self.cwd = world, name, f"/work/{name}"
        self.checker, self.chance = world.checker, world.chance
        launcher = world.machine.start("cuelight") if self.has_launcher else None
        self.launcher, self.process = launcher, world.machine.start(self.kind, launcher)
        self.lease = ModelLease(world, launcher, self.kind, name) if launcher else None
        if self.lease:
            self.lease.stays = True
        self.open = []  # its requests; the terminal shows the first
        self.turn = None
        self.is_stopped = self.is_in_turn = False
        self._numbers = count(1)
        self.checker.is_now(name, None)
        self.process.spawn(self._live())

    def die(self):
        self.process.kill()
        if self.lease:
            self.lease.close()
        self.checker.is_now(self.name, GONE)
        self.world.replace(self)

    def forge_an_answer(self):
        """Says on the socket all that an answer or a press would say. Each needs a connection of its own."""
        if not self.open:
            return False
        self.checker.forged(self.open[0].question)
        answer = {"type": "answer", "id": self.open[0].id, "ending": "chosen", "receipt": 1, "index": 0}
        presses = [
            {"type": "pressed", "surface": surface.id, "target": card.targets["approve"]}
            for surface in self.world.surfaces
            for card in surface.cards.values()
            if surface.id
            and card.request
            and card.request.summary == self.open[0].text
            and "approve" in card.targets
        ]
        for message in answer | {"choice": APPROVE}, *presses:
            line = json.dumps(message | {"version": 1}).encode() + b"\n"
            if link := self.world.connect(self.process, lambda data: None, lambda: None):
                link.send(line)
            if self.lease:
                self.lease.send_bytes(line)
        self.checker.counts["checks", "5: an agent's own answer was watched for"] += 1
        return True

    def lose_news_since(self, saved_at):
        """The daemon has ended, and the next will know only what was saved."""

    # Its dialect

    async def start(self):
        pass

    async def begin_turn(self):
        pass

    async def call(self, batch):
        """Asks for each of these, and returns when all are settled."""
        raise NotImplementedError

    async def end_turn(self):
        pass

    async def between_turns(self):
        pass

    async def finish(self):
        pass

    def question(self, text, **facts):
        return Question(self.name, text, **facts)

    def on_settled(self, asked, by_pad):
        pass

    # For its dialect

    def become(self, state):
        self.checker.is_now(self.name, state)

    def ask(self, asked):
        self.open.append(asked)
        self.checker.asked(asked.question)
        self.checker.counts["requests", self.path] += 1
        self.world.requests += 1
        self.become(ASKING)

    def wait_for_keyboard(self, asked):
        """Often the keyboard is first, just as a finger may be on its way. Sometimes nobody is there."""
        longest = self.chance.choices((1.0, 4.0, 15.0, 90.0), (45, 42, 12, 1))[0]
        self.process.call_later(self.chance.uniform(0.05, longest), self._type, asked)

    def hear_verdict(self, asked, verdict):
        self.checker.told(asked.question, verdict)
        if asked in self.open:
            self.settle(asked, verdict, "the pad")

    def hear_stop(self):
        self.checker.ordered(self.name, STOP)
        self.abandon_turn("Stop")

    def abandon_turn(self, by):
        self.is_stopped = True
        while self.open:
            self.settle(self.open[-1], None, by)

    def settle(self, asked, verdict, by):
        self.open.remove(asked)
        self.checker.settled(asked.question, by)
        asked.verdict = verdict
        if not self.open:
            self.become(RUNNING)
        self.on_settled(asked, by == "the pad")
        asked.settled.set()

    # Its life

    @property
    def path(self):
        return type(self).__name__

    async def _live(self):
        chance = self.chance
        await sleep(chance.uniform(0.01, 0.5))
        await self.start()
        for _ in range(chance.randint(1, 6)):
            self.turn, self.is_stopped = f"turn-{next(self._numbers)}", False
            self.is_in_turn = True
            self.checker.turn_began(self.name)
            self.become(RUNNING)
            await self.begin_turn()
            for _ in range(chance.randint(1, 16)):
                await sleep(self._pause())
                if self.is_stopped:
                    break
                await self.call([self._request() for _ in range(chance.randint(1, self.most_at_once))])
                if self.is_stopped:
                    break
            self.become(AT_REST)
            self.is_in_turn = False
            self.checker.turn_ended(self.name)
            await self.end_turn()
            self.turn = None
            await sleep(self._pause() * 2)
            await self.between_turns()
        await self.finish()
        self.die()

    def _pause(self):
        return self.chance.uniform(0.01, 2.5 if self.chance.random() < 0.1 else 0.3)

    def _request(self):
        number, luck = next(self._numbers), self.chance.random()
        subject = f"{self.name}/{number}"
        if luck < self.world.mix.risky:
            return Asked(number, self.question(f"rm -rf {subject}", needs_hold=True))
        if luck < self.world.mix.risky + QUESTIONS and self.asks_questions:
            return Asked(number, self.question(f"Which for {subject}?", options=OPTIONS))
        return Asked(number, self.question(f"cat {subject}"))

    def _type(self, asked):
        if asked not in self.open:
            return
        if asked is not self.open[0]:
            self.wait_for_keyboard(asked)
        elif self.chance.random() < 0.02:
            self.checker.counts["at the keyboard", "Esc"] += 1
            self.abandon_turn("Esc")
        else:
            self.checker.counts["at the keyboard", "answer"] += 1
            self.settle(asked, self.chance.choice((APPROVE, APPROVE, REJECT)), "the keyboard")


def verdict_in(reply, meanings):
    """A reply counts only if it is exactly one of these, so one that grants any more is no verdict."""
    return next((meaning for meaning, expected in meanings.items() if reply == expected), repr(reply))


def option_numbers(reply_for):
    return {str(number): reply_for(label) for number, label in enumerate(OPTIONS, 1)}
