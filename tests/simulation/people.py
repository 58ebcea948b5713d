"""A person at each surface, who reads it and presses: often well, and often late, twice or clumsily."""

from asyncio import sleep

from tests.simulation.facts import GO_THERE, NEXT
from tests.simulation.surfaces import MORE, NEXT_BUTTON, SCENE

SLOWEST_FINGER = 0.25  # from looking to landing
SETTLED = 1.5  # seconds after a change of page or a peek, by when the guard is over


class Person:
    def __init__(self, world, surface):
        self.world, self.surface = world, surface
        self.checker, self.chance = world.checker, world.chance
        self.pace = self.chance.choice((0.15, 0.5, 1.5))
        if world.mix.is_attended:
            world.process.spawn(self._stay())

    def look(self):
        """Tells the checker all that the surface shows."""
        raise NotImplementedError

    async def act(self):
        raise NotImplementedError

    async def _stay(self):
        while True:
            await sleep(self.chance.uniform(0.02, self.pace))
            if self.surface.id:
                await self.act()

    def _seconds_down(self, contact):
        chance = self.chance
        if contact.wants_hold:
            return chance.uniform(*chance.choices(((0.85, 1.2), (0.05, 0.79), (3.5, 4.5)), (55, 42, 3))[0])
        return chance.uniform(0.005, 0.12)

    def _watch_for_effect(self, contact):
        if contact.meaning not in ("", GO_THERE, NEXT):
            self.world.process.call_later(1, self.checker.see_effect, contact)


class AtTheGrid(Person):
    _may_peek = False

    def look(self):
        grid, world = self.surface, self.world
        if not self._may_peek and world.machine.time > world.navigated_at + SETTLED:
            self.checker.see(grid.name, list(grid.sights()), shows_all=False)
            self.checker.see_next(grid.name, NEXT_BUTTON in grid.frame and not grid.frame[NEXT_BUTTON].dim)

    async def act(self):
        grid, chance = self.surface, self.chance
        lines, luck = grid.lines(), chance.random()
        asking = [y for y in lines if (7, y) in grid.frame or (4, y) in grid.frame]
        if luck < 0.01 or (self._may_peek and luck < 0.3):
            await self._touch((chance.randrange(8), chance.randrange(9)))
        elif luck < 0.03 and lines:
            await self._touch((SCENE, chance.choice(lines)), chance.choice((0.05, 0.05, 0.05, 0.9)))
        elif luck < 0.1 and MORE in grid.frame:
            await self._touch(MORE)
        elif luck < 0.25 and (rail := [x for x in (0, 1, 6) if (x, 0) in grid.frame]):
            await self._answer((chance.choice(rail), 0))
        elif luck > 0.99 and (7, 0) in grid.frame:
            await self._touch((7, 0))
        elif luck > 0.88 and NEXT_BUTTON in grid.frame:
            await self._touch(NEXT_BUTTON)
        elif asking:
            y = chance.choice(asking)
            await self._answer((chance.choice((4, 5, 6) if (4, y) in grid.frame else (5, 5, 7)), y))

    async def _answer(self, place):
        seen = self.surface.read(place)
        # The rail passes to another row at once when this surface selects it, so no guard covers that.
        aimed = seen.text if place[1] else ""
        await sleep(self.chance.uniform(0.02, SLOWEST_FINGER))
        ways = self._cleanly, self._twice, self._palm, self._lose_release, self._stall, self._play_a_clip
        # A hold has the most to fear from a fault, so it meets them more often.
        weights = (50, 5, 10, 15, 20, 2) if seen.wants_hold else (85, 8, 3, 3, 1, 3)
        if habits := self.world.mix.habits:
            ways, weights = [getattr(self, f"_{habit}") for habit in habits], None
        await self.chance.choices(ways, weights)[0](place, aimed)

    async def _cleanly(self, place, aimed):
        await self._touch(place, aimed=aimed)

    async def _twice(self, place, aimed):
        await self._touch(place, aimed=aimed)
        self.world.count_fault("double tap")
        await sleep(self.chance.uniform(0.02, 0.2))
        await self._touch(place, 0.05)

    async def _palm(self, place, aimed):
        self.world.count_fault("palm")
        first, second = self.chance.sample((place, (place[0] + 1, place[1])), 2)
        seconds = self.chance.choice((0.2, 1))
        self.world.process.spawn(self._touch(first, seconds))
        await sleep(self.chance.uniform(0.001, 0.028))
        await self._touch(second, seconds)

    async def _lose_release(self, place, aimed):
        self.world.count_fault("lost release")
        await self._touch(place, self.chance.choice((0.05, 0.05, 1)), aimed, release_is_lost=True)
        await sleep(self.chance.uniform(0.1, 1.5))
        await self._touch(place, 0.05)

    async def _stall(self, place, aimed):
        """It begins just before the contact, or just after."""
        stall = self.world.faults.stall_in_mid_press
        self.world.process.call_later(self.chance.uniform(0, 0.06), stall, self.surface)
        await sleep(0.01)
        await self._touch(place, self.chance.uniform(0.03, 0.3))

    async def _play_a_clip(self, place, aimed):
        self.world.faults.paint_before_a_press(self.surface)
        await sleep(self.chance.uniform(0.1, 1))
        await self._touch(place)

    async def _touch(self, place, seconds=None, aimed="", release_is_lost=False):
        grid = self.surface
        if not (surface_id := grid.id):
            return
        contact = grid.read(place)
        contact.grid, contact.text_when_aimed, contact.release_is_lost = surface_id, aimed, release_is_lost
        navigates = place[0] == SCENE or place == MORE or contact.meaning in (GO_THERE, NEXT)
        if navigates or self._may_peek:
            self.world.navigated_at = self.world.machine.time
        self._may_peek = place[0] == SCENE
        self.checker.finger_down(contact)
        grid.press(contact)
        await sleep(seconds or self._seconds_down(contact))
        self.checker.finger_up(contact)
        if grid.id == surface_id and not release_is_lost:
            grid.release(contact)
        if self._may_peek:
            self._may_peek, self.world.navigated_at = False, self.world.machine.time
        self._watch_for_effect(contact)


class AtTheScreen(Person):
    def look(self):
        self.checker.see(self.surface.name, list(self.surface.sights()), shows_all=True)

    async def act(self):
        screen, chance, surface_id = self.surface, self.chance, self.surface.id
        luck = chance.random()
        wanted = ("stop",) if luck < 0.01 else ("hand_back",) if luck < 0.03 else _ANSWERS
        buttons = [(card, each) for card in screen.cards.values() for each in card.targets if each in wanted]
        if not buttons:
            return
        # Retry is seldom on offer, and would otherwise hardly ever be pressed.
        [(card, button)] = chance.choices(buttons, [30 if each == "retry" else 1 for _, each in buttons])
        contact = screen.read(card, button, chance.randrange(3))
        # The page would drop a press whose button has gone. We send it, since the network may be as late.
        if chance.random() < 0.1:
            self.world.count_fault("late press")
            await sleep(chance.uniform(0.2, 2))
            contact.light_has_changed = True
        self.checker.finger_down(contact)
        await sleep(self._seconds_down(contact))
        self.checker.finger_up(contact)
        if screen.id == surface_id:
            screen.press(contact, card.targets[button])
            self._watch_for_effect(contact)


_ANSWERS = ("approve", "hold", "reject", "fill", "retry", "cue")
