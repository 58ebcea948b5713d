"""The settings and profiles that the daemon goes by, read again whenever they are saved."""

import logging
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

import anyio
import anyio.to_thread

from cuelight import paths
from cuelight.devices.profiles import usable_profiles
from cuelight.protocol.wire import Trouble
from cuelight.settings import Settings, doubts_about, load_settings
from hooks.signs import Signs
from surface.errors import FileError
from surface.midi.profile import Profile

log = logging.getLogger("cuelight")

Stamps = dict[Path, tuple[int, ...]]


def _doubts(settings: Settings) -> list[Trouble]:
    return [Trouble(*doubt) for doubt in doubts_about(settings)]


class Configuration:
    def __init__(self, profile: str | None, settings: Settings | None = None) -> None:
        """Raises FileError if there is nothing to start from. `profile` overrides the setting."""
        self.profile_flag = profile
        self.on_change: list[Callable[[], None]] = []
        self.settings = settings or Settings()
        self._read_at = self._stamps()  # This comes first, so that no save is missed.
        self.settings = settings or load_settings()
        self.profiles, skipped = usable_profiles(self._wanted_profile)
        self.troubles = [Trouble("profile", problem, "mend or remove it") for problem in skipped]
        self.troubles += _doubts(self.settings)
        self._reading = anyio.Lock()

    async def watch(self, beat: Callable[[], Awaitable[None]]) -> None:
        seen = self._read_at
        while True:
            await beat()
            before, seen = seen, self._stamps()
            if seen == before:  # An editor may empty or remove a file before it writes it.
                await self.refresh(seen)

    def signs(self) -> Signs:
        return Signs.in_files(paths.own_profiles(), *self._files())

    async def refresh(self, stamps: Stamps | None = None) -> None:
        stamps = self._stamps() if stamps is None else stamps
        async with self._reading:
            if stamps == self._read_at:
                return
            self._read_at = stamps
            settings, profiles, troubles = await anyio.to_thread.run_sync(self._read)
            for trouble in troubles:
                if trouble not in self.troubles:
                    log.warning("%s", trouble.line)
            has_changed = (settings, profiles) != (self.settings, self.profiles)
            self.settings, self.profiles, self.troubles = settings, profiles, troubles
            if has_changed:
                log.info("The new settings and profiles apply")
                for listener in self.on_change:
                    listener()

    @property
    def _wanted_profile(self) -> str:
        return self.profile_flag or self.settings.profile

    def _read(self) -> tuple[Settings, list[Profile], list[Trouble]]:
        settings, profiles, troubles = self.settings, self.profiles, []
        try:
            settings = load_settings()
        except FileError as error:
            troubles.append(
                Trouble("settings", str(error), "the last good settings apply until it is mended")
            )
        try:
            profiles, problems = usable_profiles(self.profile_flag or settings.profile)
            profiles = self._with_last_good(profiles) if problems else profiles
        except FileError as error:
            problems = [str(error)]
        fix = "mend or remove it; what last worked applies until then"
        troubles += _doubts(settings)
        return settings, profiles, troubles + [Trouble("profile", problem, fix) for problem in problems]

    def _with_last_good(self, profiles: list[Profile]) -> list[Profile]:
        """A file that is still there but no longer loads must not take its device away."""
        loaded = {profile.path for profile in profiles}
        own = [each for each in self.profiles if each.path.parent == paths.own_profiles()]
        kept = {each.id: each for each in own if each.path not in loaded and each.path.exists()}
        return [*kept.values(), *(each for each in profiles if each.id not in kept)]

    def _files(self) -> list[Path]:
        files = [paths.settings_file(), *paths.own_profiles().glob("[!.]*")]
        if self._wanted_profile:
            files.append(Path(self._wanted_profile).expanduser())
        return files

    def _stamps(self) -> Stamps:
        files = self._files()
        # A link that leads nowhere has no stamp of its own.
        stamps: Stamps = {path: () for path in (files[0], files[0].parent) if os.path.islink(path)}
        for path in files:
            with suppress(OSError, ValueError):
                found = path.stat()
                stamps[path] = found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
        return stamps
