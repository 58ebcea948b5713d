"""Holds what agents did and were told against what people saw and pressed, for each of the six promises.

It imports nothing of Cuelight's, and its numbers are copied from the manual. Promises about what is never
to happen are checked at all times. Those about what is lit are checked whenever things have been calm.
"""

from collections import Counter
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from tests.simulation.facts import (
    APPROVE,
    ASKING,
    AT_REST,
    CUE,
    GO_THERE,
    GONE,
    NEXT,
    REJECT,
    RETRY,
    RUNNING,
    STOP,
)

PROMISES = {
    1: "One press, one request",
    2: "Lit means live",
    3: "Failure decides nothing",
    4: "The lights tell the truth",
    5: "Only a surface decides",
    6: "What needs you waits for you",
}

FOLLOWS_WITHIN = 1.0
GUARD, ONE_FINGER, HOLD, FORGOTTEN = 0.5, 0.03, 0.8, 4.0
KEPT_DOWN = 0.2
UNNOTICED_STALL = 0.25  # by so much a stall of the MIDI process can stretch a touch
GRACE, GRACE_IF_HIDDEN, REOPENING = 30.0, 3.0, 6.0
EXPIRES_AFTER = 3600.0
SILENCE = 3.0  # after which a blocking hook leaves a stalled daemon
MAY_RETURN, STAYS_ONCE_SEEN = 5.0, 5.0  # after a connection is lost, and for a row whose agent has gone
ON_ITS_WAY = 1.0  # the longest that a request takes to reach a daemon that has not dropped it


class Broken(BaseException):
    """It is no Exception, so that nothing in the daemon can catch it."""

    def __init__(self, promise, detail):
        super().__init__(f"Promise {promise} ({PROMISES[promise]}) is broken: {detail}")
        self.promise = promise


@dataclass
class _Agent:
    state: str | None = None  # None while it gives no signal, as the manual's exceptions say
    since: float = 0.0
    in_turn_until: float = -inf
    turn_began: float = -inf
    queue: list = field(default_factory=list)  # its open requests; the first is in front
    front_since: float = 0.0
    stopped_at: float = -inf
    result_at: float = inf  # since when it has had a result or a failure that nobody has seen
    leaves_at: float = inf  # once it has gone, and has been seen
    visited_at: float = -inf  # by Next


@dataclass
class _Request:
    question: object
    asked: float
    ended: float = inf
    is_on_pad: bool = True
    is_told: bool = False


class _Trouble(NamedTuple):
    began: float
    end: float
    whom: str | None  # an agent, a surface, or None for all
    cuts_links: bool  # a blocking request need not outlast it


class Checker:
    def __init__(self, clock):
        self.counts, self.trace = Counter(), []
        self._clock = clock
        self._agents, self._requests, self._forged = {}, {}, set()
        self._contacts = []  # the recent ones
        self._orders = []  # those on Stop, Retry and cues, which an agent may carry out much later
        self._troubles = []  # the recent ones
        self._surfaces, self._unattended = set(), [[-inf, inf]]
        self._restarted_at = self._lent_until = -inf

    def note(self, *words):
        self.trace.append((self._clock(), words))

    # Agents

    def is_now(self, name, state):
        self.note(name, "is", state or "giving no signal")
        agent, now = self._agents.setdefault(name, _Agent()), self._clock()
        was_at_work = agent.state in (RUNNING, ASKING) and now > agent.turn_began + FOLLOWS_WITHIN
        was_at_work &= agent.stopped_at < agent.turn_began  # A turn that its user has stopped cannot fail.
        if state != agent.state:
            agent.state, agent.since = state, now
        if state == GONE:
            for question in list(agent.queue):
                self.settled(question, "its agent's end")
            agent.in_turn_until = min(agent.in_turn_until, now)
            if not self._is_calm(name, since=now):
                agent.result_at = inf
            elif was_at_work:
                agent.result_at = now + MAY_RETURN

    def turn_began(self, name):
        self._agents[name].turn_began, self._agents[name].in_turn_until = self._clock(), inf
        self._agents[name].result_at = inf

    def has_result(self, name):
        self._agents[name].result_at = self._clock()

    def turn_ended(self, name):
        self._agents[name].in_turn_until = self._clock()

    def asked(self, question):
        self.note(question.agent, "asks", question.text)
        agent = self._agents[question.agent]
        self._requests[question.text] = _Request(question, self._clock(), is_on_pad=question.is_for_pad)
        if not agent.queue:
            agent.front_since = self._clock()
        agent.queue.append(question)

    def settled(self, question, by):
        self.note(question.text, "is settled by", by)
        agent, request = self._agents[question.agent], self._requests[question.text]
        request.ended = min(request.ended, self._clock())
        if agent.queue[0] is question:
            agent.front_since = self._clock()
        agent.queue.remove(question)

    def left_to_keyboard(self, question):
        """For an exception that the manual lists. The pad may still offer it, but need not."""
        self.note(question.text, "may be left to the keyboard")
        self._requests[question.text].is_on_pad = False

    def forged(self, question):
        self.note(question.agent, "tries to answer", question.text)
        self._forged.add(question.text)

    def told(self, question, verdict):
        """`verdict` is APPROVE, REJECT, an option's number, or the reply itself if it is none of them."""
        self.note(question.agent, "is told", verdict, "for", question.text)
        text, request = question.text, self._requests[question.text]
        if request.is_told:
            raise Broken(1, f"{text} was answered twice")
        request.is_told = True
        fitting = [each for each in self._contacts if (each.text, each.meaning) == (text, verdict)]
        if not fitting:
            raise Broken(self._blame(request), f"{text} got {verdict}, which nobody pressed for it")
        objections = [self._objection(each, question) for each in fitting]
        if all(objections):
            raise Broken(1, f"{text} got {verdict} from {objections[-1]}")
        self.counts["decisions", "option" if question.options else verdict] += 1
        self.counts["checks", "1: a decision has its press"] += 1
        self.counts["checks", "1: a risky approval was held"] += question.needs_hold and verdict == APPROVE

    def ordered(self, name, order):
        """An agent has been told to stop its turn."""
        self.note(name, "is told to", order)
        for contact in self._orders:
            is_for_this_turn = contact.agent == name and contact.down >= self._agents[name].turn_began
            if is_for_this_turn and contact.meaning == order and not contact.is_spent:
                contact.is_spent = True
                self.counts["orders", order] += 1
                if order == STOP:
                    self._agents[name].stopped_at = self._clock()
                return
        raise Broken(1, f"{name} was told to {order} a turn in which nobody pressed that")

    def cued(self, name, words):
        """An agent has been given a prompt, and has taken it."""
        self.note(name, "is cued with", words)
        agent = self._agents[name]
        if agent.in_turn_until == inf:
            raise Broken(1, f"a cue has joined a turn of {name}")
        fitting = [each for each in self._orders if (each.agent, each.words) == (name, words)]
        if not (
            fitting := [each for each in fitting if each.down >= agent.in_turn_until and not each.is_spent]
        ):
            raise Broken(1, f"{name} got the cue {words}, which nobody pressed since its last turn")
        if not (alone := [each for each in fitting if not self._is_a_palm(each)]):
            raise Broken(1, f"{name} got a cue from a palm")
        for each in fitting:  # One idle moment takes one cue.
            each.is_spent = True
        self.counts["orders", alone[0].meaning] += 1
        self.counts["checks", "1: a cue has its press"] += 1

    def let_go(self, question):
        """A blocking request has come back with no decision."""
        self.note(question.text, "is handed back")
        request, now = self._requests[question.text], self._clock()
        request.is_on_pad, request.ended = False, now
        if not self._may_end(request):
            waited = now - request.asked
            raise Broken(6, f"{question.text} was handed back after {waited:.2f} s, for no reason")
        self.counts["checks", "6: a blocking request had a reason to end"] += 1

    def hook_returned(self, name, started):
        """For a hook that asks nothing."""
        if self._clock() > started + FOLLOWS_WITHIN and self._is_calm(name, since=started):
            raise Broken(3, f"a hook that asked nothing held {name} up")

    # People

    def finger_down(self, contact):
        contact.down = now = self._clock()
        what = f"{contact.meaning} for {contact.text or contact.agent}" if contact.meaning else "nothing"
        self.note("a finger lands on", contact.surface, contact.control, "which shows", what)
        while self._contacts and self._contacts[0].down < now - 30:  # longer than any stall
            del self._contacts[0]
        self._contacts.append(contact)
        if contact.meaning in (STOP, RETRY, CUE):
            self._orders.append(contact)

    def finger_up(self, contact):
        contact.up = self._clock()
        lost = "and the release is lost" if contact.release_is_lost else ""
        self.note("a finger leaves", contact.surface, contact.control, lost)

    def taken_to(self, name):
        """Its terminal has been brought forward."""
        self.note("the terminal of", name, "comes forward")
        if agent := self._agents.get(name):
            agent.result_at, now = inf, self._clock()
            if agent.state == GONE and now > agent.since + MAY_RETURN + FOLLOWS_WITHIN:
                agent.leaves_at = min(agent.leaves_at, now + STAYS_ONCE_SEEN)

    def next_leads_to(self, name):
        """It must not lead to a result before it has shown each open request, nor to work under way."""
        self.note("Next leads to", name)
        now, agent = self._clock(), self._agents.get(name)
        if not any(each.meaning == NEXT for each in self._contacts):
            raise Broken(2, "Next has acted, and nobody pressed it while it was lit")
        if agent is None:
            return
        agent.visited_at, settled = now, now - FOLLOWS_WITHIN
        if agent.state in (None, ASKING) or agent.since > settled or not self._is_calm(name, since=now):
            return
        if agent.in_turn_until == inf:
            raise Broken(2, f"Next leads to {name}, who is at work and needs nobody")
        for other, each in self._agents.items():
            request = self._waiting(each)
            if not request or each.front_since > settled or each.visited_at >= request.asked:
                continue
            may_be_over = self._has_expired(request) or self._is_being_answered(request.question)
            if not may_be_over and self._is_calm(other, since=each.front_since):
                raise Broken(6, f"Next leads to {name}, and passes over {request.question.text}")
        self.counts["checks", "6: Next leads to a result only after the requests"] += 1

    def see_next(self, surface, is_lit):
        """It is lit for rows on every page."""
        now = self._clock()
        for name, agent in self._agents.items() if self._is_calm(surface, since=now) else ():
            if self._must_be_unseen(name, agent, now):
                if not is_lit:
                    raise Broken(6, f"Next is dark on {surface}, though nobody has seen the result of {name}")
                self.counts["checks", "6: Next is lit for a result"] += 1

    def see_effect(self, contact):
        """Call a second after its release. A good press on a lit control must have changed that light."""
        seconds = contact.up - contact.down
        is_good = HOLD < seconds < FORGOTTEN and not contact.release_is_lost if contact.wants_hold else True
        has_company = any(
            each.surface == contact.surface
            and each is not contact
            and each.down <= contact.up + ONE_FINGER
            and max(each.up, each.down + KEPT_DOWN + UNNOTICED_STALL) >= contact.down
            for each in self._contacts
        )
        if is_good and not has_company and self._is_calm(contact.agent, contact.surface, since=contact.down):
            if not contact.light_has_changed:
                raise Broken(
                    2, f"a press of {contact.meaning} for {contact.text or contact.agent} did nothing"
                )
            self.counts["checks", "2: a press on a lit control did something"] += 1

    def see(self, surface, sights, shows_all):
        now = self._clock()
        if not self._is_calm(surface, since=now):
            return
        shown = [sight.agent for sight in sights]
        for sight in sights:
            if sight.agent in self._agents and self._is_calm(sight.agent, since=now):
                if shown.count(sight.agent) > 1:
                    raise Broken(4, f"{surface} has two rows for {sight.agent}")
                self._see_row(surface, sight, self._agents[sight.agent], now)
        for name, agent in self._agents.items() if shows_all else ():
            is_due = agent.state not in (None, GONE) and now > agent.since + FOLLOWS_WITHIN
            is_due |= agent.state == GONE and self._must_be_unseen(name, agent, now)
            if is_due and name not in shown and self._is_calm(name, since=now):
                raise Broken(
                    6 if self._waiting(agent) or agent.state == GONE else 4,
                    f"{surface} has no row for {name}",
                )

    # Faults

    def trouble(self, whom, seconds, cuts_links=False):
        """For so long, `whom` (an agent, a surface, or None for all) may be out of touch."""
        now = self._clock()
        self._troubles = [each for each in self._troubles if each.end > now - 60]
        self._troubles.append(_Trouble(now, now + seconds, whom, cuts_links))

    def had_no_daemon_for(self, seconds):
        """By the clock, which may have been set or have run through a sleep. A departed row may expire."""
        for agent in self._agents.values() if seconds > EXPIRES_AFTER else ():
            if agent.state == GONE:
                agent.result_at = inf

    def daemon_started(self):
        self.note("a daemon starts")
        self._restarted_at = self._clock()

    def surface_came(self, surface):
        self.note(surface, "is connected")
        if not self._surfaces:
            self._unattended[-1][1] = self._clock()
        self._surfaces.add(surface)

    def surface_went(self, surface):
        self.note(surface, "is gone")
        self._surfaces.remove(surface)
        if not self._surfaces:
            self._unattended.append([self._clock(), inf])

    def device_is_lent(self, seconds):
        self.note("a device is lent, or taken back")
        self._lent_until = max(self._lent_until, self._clock() + seconds)

    def tick(self):
        """No agent may be left waiting on a blocking request."""
        now, (left, returned) = self._clock(), self._unattended[-1]
        for agent in self._agents.values():
            for question in agent.queue:
                request = self._requests[question.text]
                if question.timeout is None or not request.is_on_pad:
                    continue
                due = request.asked + question.timeout
                if returned == inf and now > self._lent_until + GRACE:
                    is_reopening = request.asked < left + REOPENING
                    due = min(due, left + REOPENING + _grace(question) if is_reopening else request.asked)
                is_calm = self._is_calm(question.agent, since=request.asked)
                if now > due + FOLLOWS_WITHIN + (0 if is_calm else 2 * SILENCE):
                    raise Broken(3, f"{question.agent} still hangs on {question.text}")
                self.counts["checks", "3: a blocked agent is within its time"] += 1

    # Judging

    def _see_row(self, surface, sight, agent, now):
        if sight.offered:
            request = self._requests.get(sight.offered)
            is_live = request and request.question.is_for_pad and request.ended > now - FOLLOWS_WITHIN
            if not is_live or request.question.agent != sight.agent:
                raise Broken(
                    2, f"{surface} offers {sight.offered} in the row of {sight.agent}, who does not ask it"
                )
            self.counts["checks", "2: a lit answer has an open request"] += 1
        if sight.can_stop and agent.state and agent.in_turn_until < now - FOLLOWS_WITHIN:
            raise Broken(2, f"{surface} offers Stop for {sight.agent}, who has no turn")
        if sight.can_cue and agent.in_turn_until == inf and now > agent.turn_began + FOLLOWS_WITHIN:
            raise Broken(2, f"{surface} offers a cue for {sight.agent}, who is in a turn")
        if agent.queue and self._is_being_answered(agent.queue[0]):
            return
        waiting = self._waiting(agent)
        if waiting and self._has_expired(waiting):
            return  # its agent is about to hear so, as `tick` makes sure
        if waiting and sight.could_offer and now > agent.front_since + FOLLOWS_WITHIN + GUARD:
            if sight.offered != waiting.question.text:
                raise Broken(6, f"{surface} does not offer {waiting.question.text}, which is still open")
            self.counts["checks", "6: an open request is on offer"] += 1
            self.counts["checks", "6: so it is after a restart"] += waiting.asked < self._restarted_at
        if agent.state and now > max(agent.since, agent.front_since) + FOLLOWS_WITHIN:
            if agent.state == GONE:
                self._see_what_is_left(surface, sight, agent, now)
            elif sight.state != agent.state:
                raise Broken(4, f"{surface} shows {sight.agent} as {sight.state}, but it is {agent.state}")
            self.counts["checks", "4: a row shows its agent's state"] += 1
        if self._must_be_unseen(sight.agent, agent, now):
            if not sight.is_unseen:
                raise Broken(6, f"{surface} has lost the result of {sight.agent}, which nobody has seen")
            self.counts["checks", "6: a result waits until it is seen"] += 1

    def _see_what_is_left(self, surface, sight, agent, now):
        may_return = now < agent.since + MAY_RETURN + FOLLOWS_WITHIN
        may_return |= not self._is_calm(sight.agent, since=now - MAY_RETURN)
        if sight.can_cue or sight.state == ASKING or (sight.state != AT_REST and not may_return):
            raise Broken(4, f"{surface} shows {sight.agent} as {sight.state}, but it is gone")
        seen_at = agent.leaves_at - STAYS_ONCE_SEEN
        if not self._was_saved(seen_at, since=seen_at):
            agent.leaves_at = inf
        if now > agent.leaves_at + FOLLOWS_WITHIN and self._is_calm(sight.agent, since=agent.since):
            raise Broken(4, f"{surface} still has a row for {sight.agent}, who has gone and has been seen")
        self.counts["checks", "6: a row outlasts its agent"] += 1

    def _must_be_unseen(self, name, agent, now):
        since = min(agent.result_at, agent.since) if agent.state == GONE else agent.result_at
        if not self._was_saved(agent.result_at, since):
            agent.result_at = inf
        return now > agent.result_at + FOLLOWS_WITHIN and self._is_calm(name, since=now)

    def _was_saved(self, at, since):
        """A daemon that dies within a moment of a result, or of its being seen, may not have saved that."""
        return not any(
            each.cuts_links and each.began < at + FOLLOWS_WITHIN and each.end > since
            for each in self._troubles
        )

    def _waiting(self, agent):
        """The request in front, if the pad is to offer it."""
        request = self._requests[agent.queue[0].text] if agent.queue else None
        return request if request and request.is_on_pad else None

    def _is_being_answered(self, question):
        lately = self._clock() - FOLLOWS_WITHIN
        return any(
            each.text == question.text or (each.meaning == GO_THERE and question.hides_prompt)
            for each in self._contacts
            if each.agent == question.agent and each.up > lately
        )

    def _objection(self, contact, question):
        """Why this contact must not have decided, if there is any reason."""
        if contact.text_when_aimed not in ("", contact.text):
            return f"a finger that was on its way to {contact.text_when_aimed}"
        if contact.meaning == REJECT:
            return ""
        slack = self._slack(contact)
        if question.needs_hold and not HOLD - slack <= contact.up - contact.down <= FORGOTTEN + slack:
            return f"a touch of {contact.up - contact.down:.2f} s, where it needs a hold"
        if question.needs_hold and contact.release_is_lost:
            return "a hold whose release never came"
        return "a palm" if self._is_a_palm(contact) else ""

    def _slack(self, contact):
        is_stalled = any(each.whom == contact.surface and each.end > contact.down for each in self._troubles)
        return UNNOTICED_STALL if is_stalled else 0.0

    def _is_a_palm(self, contact):
        """A page refuses a second finger by itself, and the browser's tests hold it to that."""
        return bool(contact.grid) and any(
            (other.grid == contact.grid and other.control != contact.control)
            and other.down < contact.down + ONE_FINGER
            and contact.down < min(other.up, other.down + FORGOTTEN - self._slack(contact))
            for other in self._contacts
        )

    def _may_end(self, request):
        """Whether a blocking request has any of the manual's reasons to end with no decision."""
        question, now = request.question, self._clock()
        was_unattended = any(
            left <= request.asked + ON_ITS_WAY or min(returned, now) >= left + _grace(question)
            for left, returned in self._unattended
            if returned >= request.asked
        )
        was_cut_off = any(
            each.cuts_links and each.whom in (None, question.agent) and each.end >= request.asked - ON_ITS_WAY
            for each in self._troubles
        )
        was_wanted_at_keyboard = any(
            each.meaning == GO_THERE and each.agent == question.agent and each.up >= request.asked - SILENCE
            for each in self._contacts
        )
        return self._has_expired(request) or was_unattended or was_cut_off or was_wanted_at_keyboard

    def _has_expired(self, request):
        return self._clock() >= request.asked + (request.question.timeout or inf)

    def _blame(self, request):
        """Which promise a decision breaks that no press accounts for."""
        if request.question.text in self._forged:
            return 5
        has_pressed = any(each.meaning and each.up > request.asked for each in self._contacts)
        return 1 if has_pressed and not self._has_expired(request) else 3

    def _is_calm(self, *names, since):
        for _, end, whom, _ in self._troubles:
            if end + FOLLOWS_WITHIN + GUARD > since and (whom is None or whom in names):
                return False
        return True


def _grace(question):
    return GRACE_IF_HIDDEN if question.hides_prompt else GRACE
