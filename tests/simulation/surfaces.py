"""A grid behind the real driver, and a model of a browser's screen, with what a person reads on each."""

from asyncio import sleep
from functools import partial
from itertools import count
from math import inf
from types import SimpleNamespace

from scenes.events import Lent, Reopening
from scenes.frame import DARK
from scenes.model import FormReply
from scenes.touches import FORGOTTEN, Pressed, Touch
from scenes.views import SurfaceView
from surface.clock import BEAT, LATE, now
from surface.emulator.families import MODELS
from surface.midi.catalog import Catalog
from surface.midi.driver.board_clock import BoardClock
from surface.midi.driver.driver import Driver, Owner
from surface.midi.match import Match, Port
from tests.rig.other_program import OtherProgram
from tests.simulation.checker import GUARD
from tests.simulation.facts import (
    APPROVE,
    ASKING,
    AT_REST,
    CUE,
    CUES,
    GO_THERE,
    NEXT,
    REJECT,
    RETRY,
    RUNNING,
    STOP,
    Contact,
    Sight,
)
from tests.simulation.machine import Line

PROFILES = [Catalog().find(model) for model in ("launchpad-x", "launchpad-mk2")]
PAINTED_OVER = 0.5  # The manual says that a pad decides nothing once it has been another's for so long.
SCENE, NEXT_BUTTON, MORE = 8, (2, 0), (4, 0)
RAIL = {(0, 0): APPROVE, (1, 0): REJECT, (6, 0): RETRY, (7, 0): STOP}
SHAPES = {"oo..": RUNNING, "oooo": ASKING, "o.o.": ASKING} | dict.fromkeys(
    ("o...", "ooo.", "o..o", ".oo."), AT_REST
)
WORDS = {"running": RUNNING, "waiting_for_approval": ASKING, "waiting_for_reply": ASKING}
BUTTONS = {"approve": APPROVE, "hold": APPROVE, "reject": REJECT, "stop": STOP, "retry": RETRY, "cue": CUE}


class Surface:
    def __init__(self, world, name):
        self.world, self.name, self.checker = world, name, world.checker
        self.id = None  # while it is not connected
        self.is_wanted = False
        self.cards = {}
        self.watched = []  # the contacts whose lights have not changed yet, each with its target
        self._lives = count(1)

    def connect(self):
        """Each connection is a new surface to the daemon."""
        self.is_wanted, daemon = True, self.world.daemon
        if self.id or not daemon:
            return
        self.id, self._daemon = f"{self.name}#{next(self._lives)}", daemon
        self.process = self.world.machine.start(self.name)
        self._up, self._down = Line(daemon.process, self.world.delay), Line(self.process, self.world.delay)
        self._start()
        self.checker.trouble(self.name, 0.5)
        self._up.send(self._arrive, self.id)

    def disconnect(self):
        self.is_wanted = False
        if self.id:
            self._up.send(self._leave, self._daemon, self.id)
            self.go_dark()

    def go_dark(self):
        self.id, self.cards = None, {}
        self.process.kill()
        self.checker.trouble(self.name, 0)

    def tell(self, touch):
        self._up.send(self._daemon.hub.apply, touch)

    def _arrive(self, surface_id):
        self._attach(self.world.daemon, SurfaceView(surface_id, "model", self.name))
        self.checker.surface_came(surface_id)

    def _leave(self, daemon, surface_id):
        daemon.hub.detach(surface_id)
        self.checker.surface_went(surface_id)

    def _note_changes(self, is_still_shown):
        for contact, target in self.watched:
            contact.light_has_changed |= not is_still_shown(contact, target)
        self.watched = [each for each in self.watched if not each[0].light_has_changed][-8:]


class Grid(Surface):
    """The person beside it also has the legend, which says whose each row is and what it asks."""

    def _start(self):
        self._crowded_until = {}  # by control
        self._turned_at = -inf
        self.frame, self._page, self._selected = {}, 1, None
        self._painted, self._step_timer, self._driver = {}, None, None
        self._profile = self.world.chance.choice(PROFILES)
        self._device = MODELS[self._profile.id]()
        self.process.clock_ahead = self.world.chance.choice((0, -86_400, 10**7))
        self.process.call_soon(self._drive, self.world.machine.since_boot())

    def _drive(self, sent_at):
        def connect(receive):
            device.emit = partial(process.call_soon, receive)
            return device.receive

        device, process, self._clock = self._device, self.process, BoardClock(sent_at)
        claim = SimpleNamespace(is_owed=False, stands=lambda: True)
        owner = Owner(self._pass_on, partial(process.call_soon, self._step), self._clock)
        self._driver = Driver(self.id, Match(self._profile, Port(""), Port("")), connect, claim, owner)
        self._daemon.process.spawn(self._beat(self.id))
        self._step()

    async def _beat(self, surface_id):
        while self.id == surface_id:
            self._down.send(self._clock.hear, now(), True)
            await sleep(BEAT)

    def _pass_on(self, message):
        if isinstance(message, Touch):
            self.tell(message)

    def go_dark(self):
        super().go_dark()
        self.frame = {}

    def reopen(self, seconds):
        """As the daemon does when the MIDI process has crashed, or a profile has changed."""
        hub, up = self._daemon.hub, self._up
        up.send(hub.apply, Reopening(self.name, True))
        self.disconnect()
        self.world.process.call_later(seconds, self.connect)
        self.world.process.call_later(seconds + 0.3, up.send, hub.apply, Reopening(self.name, False))

    def lend(self, seconds):
        """As the daemon does for a release, or for a device that another program has taken."""

        def set_lent(is_lent):
            if self.world.daemon is daemon:
                daemon.hub.apply(Lent(is_lent))
                self.checker.device_is_lent(seconds)

        daemon, up = self._daemon, self._up
        up.send(set_lent, True)
        self.disconnect()
        self.world.process.call_later(seconds, up.send, set_lent, False)
        self.world.process.call_later(seconds, self.connect)

    def paint_over(self):
        """The rows are still read as the daemon drew them, since nothing promises to bring those back."""
        since = {place: self._painted_since(place) for place in self._painted}
        painted = OtherProgram(self._device).paint()
        self._painted = {at: (led, since.get(at) or self.world.machine.time) for at, led in painted.items()}

    def _painted_since(self, place):
        led, since = self._painted.get(place, (None, None))
        return since if self._device.picture.get(place) == led else None

    # Lights

    def _attach(self, daemon, view):
        down, last = self._down, None

        def send(frame, page, selected):
            nonlocal last
            if last != (frame, daemon.cards):
                last = frame, daemon.cards
                down.send(self._show, frame, daemon.cards, page, selected, self.world.machine.since_boot())

        def show(frame):  # the legend is drawn a moment after the frame
            board = daemon.hub.board
            daemon.process.call_soon(send, frame, board.page + 1, board.selected and board.selected.scene)

        if view.id != self.id:
            down = Line(self.world.nowhere, self.world.delay)
        daemon.hub.attach(view, show)

    def _show(self, frame, cards, page, selected, sent_at):
        changed = [
            at for at in sorted(frame.keys() | self.frame.keys()) if frame.get(at) != self.frame.get(at)
        ]
        self._driver.show(
            [(at, frame.get(at, DARK)) for at in changed], self._clock.hear(sent_at, False) > LATE
        )
        self._step()
        if page != self._page:
            self._turned_at = self.world.machine.time
        self.frame, self.cards, self._page, self._selected = frame, cards, page, selected
        if self.watched:
            self._note_changes(lambda contact, target: frame.get(contact.control, DARK).target == target)

    def colour(self, place):
        return self.frame.get(place, DARK).colour

    def read(self, place):
        """What a press here would mean, going by where it is and how it is lit."""
        (x, y), light = place, self.frame.get(place, DARK)
        card = self.cards.get((self._page, y or self._selected))
        if place == NEXT_BUTTON:
            return Contact(self.name, place, NEXT if light.target else "")
        if y and x < 4:
            meaning = GO_THERE if light.target else ""
        elif light.colour == "off":
            meaning = ""
        elif not y:
            meaning = RAIL.get(place, "")
        elif light.colour == "teal" and x != SCENE:
            meaning = CUE
        elif light.colour == "lilac":
            meaning = str(x - 3)
        else:
            meaning = {(5, "green"): APPROVE, (7, "red"): REJECT}.get((x, light.colour), "")
        if not (meaning and card and light.target):
            return Contact(self.name, place)
        since = self._painted_since(place)
        if since and self.world.machine.time > since + PAINTED_OVER and meaning not in (STOP, GO_THERE):
            return Contact(self.name, place)
        if meaning in (CUE, RETRY):
            return Contact(self.name, place, meaning, card.label, words=CUES[x - 4 if y else 0])
        text = card.request.summary if card.request and meaning not in (STOP, GO_THERE) else ""
        return Contact(
            self.name, place, meaning, card.label, text, wants_hold=light.pulse and meaning == APPROVE
        )

    def lines(self):
        return [y for y in range(1, 9) if (SCENE, y) in self.frame]

    def sights(self):
        for y in self.lines():
            card, is_selected = self.cards[self._page, y], y == self._selected
            shape = "".join("." if self.colour((x, y)) == "off" else "o" for x in range(4))
            is_lit = self.colour((7, y)) == "red" or self.colour((5, y)) == "lilac"
            offered = card.request.summary if is_lit else ""
            can_stop = is_selected and (7, 0) in self.frame
            has_room = is_selected and self.world.machine.time > max(self._crowded_until.values(), default=0)
            could_offer, can_cue = has_room or shape != "o.o.", self.colour((4, y)) == "teal"
            # A page turns by itself when its last row goes, and a finger may be on its way to the old one.
            could_offer &= self.world.machine.time > self._turned_at + GUARD + LATE
            is_unseen = self.colour((0, y)) in ("green", "red") and not self.frame[0, y].dim
            yield Sight(
                card.label, SHAPES.get(shape, shape), offered, can_stop, could_offer, can_cue, is_unseen
            )

    # Fingers

    def press(self, contact):
        # Options are dark while another control is down, or is thought to be.
        self._crowded_until[contact.control] = self.world.machine.time + FORGOTTEN + LATE
        if contact.meaning not in ("", GO_THERE, NEXT):
            self.watched.append((contact, self.frame[contact.control].target))
        self._device.press(tuple(contact.control))

    def release(self, contact):
        self._crowded_until[contact.control] = self.world.machine.time + 2 * LATE
        self._device.release(tuple(contact.control))

    def _step(self):
        if self._step_timer:
            self._step_timer.cancel()
        if due := self._driver.step():
            self._step_timer = self.process.call_later(max(min(due) - now(), 0) + 1e-6, self._step)


class Screen(Surface):
    def _start(self):
        pass

    def _attach(self, daemon, view):
        daemon.hub.attach_screen(view)
        if view.id == self.id:
            daemon.process.spawn(self._draw(daemon, view.id))

    async def _draw(self, daemon, surface_id):
        while self.id == surface_id:
            self._down.send(self._show, daemon.cards, {row.serial for row in daemon.hub.board.rows})
            await daemon.hub.change()

    def _show(self, cards, serials):
        self.cards = {card.serial: card for card in cards.values() if card.serial in serials}
        if self.watched:
            self._note_changes(
                lambda _, target: (
                    target.row in self.cards and target in self.cards[target.row].targets.values()
                )
            )

    def sights(self):
        for card in self.cards.values():
            offered = card.request.summary if card.targets.keys() & {"reject", "fill"} else ""
            can_stop, can_cue, is_unseen = (each in card.targets for each in ("stop", "cue", "see"))
            yield Sight(
                card.label, WORDS.get(card.state, AT_REST), offered, can_stop, True, can_cue, is_unseen
            )

    def read(self, card, button, option=0):
        meaning = BUTTONS.get(button) or (str(option + 1) if button == "fill" else GO_THERE)
        if meaning in (CUE, RETRY):
            typed = f"typed at {self.world.machine.time}" if meaning == CUE else CUES[0]
            return Contact(self.name, button.value, meaning, card.label, words=typed)
        text = card.request.summary if meaning not in (STOP, GO_THERE) else ""
        return Contact(self.name, button.value, meaning, card.label, text, wants_hold=button == "hold")

    def press(self, contact, target):
        self.watched.append((contact, target))
        replies = (FormReply((int(contact.meaning) - 1,)),) if contact.meaning.isdigit() else ()
        text = contact.words if contact.meaning == CUE else ""
        self.tell(Pressed(self.id, target, contact.up - contact.down, replies=replies, text=text))
