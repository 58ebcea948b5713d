"""Real terminals, on a tmux server of the desk's own."""

import shlex
import subprocess
import time
from contextlib import suppress
from itertools import count

from surface.terminal_picture import FIRST_LINE, Layout
from tests.rig.waiting import program, until

POLL = 0.1

_numbers = count()


class Terminal:
    def __init__(self, desk, *command, size=(120, 40), quiet=False):
        self.name, self._has_drawn = f"t{next(_numbers)}", False
        self._desk, self.server = desk, [program("tmux"), "-f", "/dev/null", "-S", str(desk.home / "tmux")]
        if not (desk.bin / "tmux").exists():  # Homebrew's folder is not on the desk's PATH
            (desk.bin / "tmux").symlink_to(self.server[0])
        # A server that left with its last session would take down a terminal that opens just then.
        self.tmux("start-server", ";", "set", "-s", "exit-empty", "off")
        script = f'{shlex.join(map(str, command))}; echo "[exit $?]"; exec sleep 600'
        shape = ["-x", str(size[0]), "-y", str(size[1]), "-c", str(desk.project)]
        self.tmux("new-session", "-d", "-s", self.name, *shape, "sh", "-c", script)
        if not quiet:
            desk.callback(self._print_last_screen)

    def tmux(self, *arguments):
        done = subprocess.run(
            [*self.server, "-u", *arguments], env=self._desk.env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def screen(self):
        """A finished picture. Agents erase before they draw again, and text only seems gone in between."""
        looks = [self._look()]

        def is_finished():
            if not looks[-1].strip():  # An agent can be blank for seconds. Varying pauses miss no rhythm.
                time.sleep(POLL * (len(looks) % 7) / 7)
            looks.append(self._look())
            return looks[-1] == looks[-2] and (looks[-1].strip() or not self._has_drawn)

        until(is_finished, explain=self._look, poll=0)
        self._has_drawn = bool(looks[-1].strip())
        return looks[-1]

    def _look(self):
        return self.tmux("capture-pane", "-p", "-J", "-t", self.name)

    def ask(self, variable):
        return self.tmux("display", "-p", "-t", self.name, f"#{{{variable}}}").strip()

    def shows(self, text):
        self._await(lambda screen: text in screen)

    def hides(self, text):
        self._await(lambda screen: text not in screen)

    def _await(self, is_wanted):
        """Each look starts a process, so we ask for a finished picture only once a glance is promising."""
        until(lambda: is_wanted(self._look()) and is_wanted(self.screen()), explain=self.screen, poll=POLL)

    def titled(self, title):
        until(lambda: self.ask("pane_title") == title, explain=lambda: self.ask("pane_title"), poll=POLL)

    def keys(self, *keys):
        self.tmux("send-keys", "-t", self.name, *keys)

    def click(self, x, y):
        """On a pad of the emulator that this terminal draws."""
        layout = Layout(int(self.ask("pane_width")), int(self.ask("pane_height")))
        report = f"\x1b[<0;{x * layout.columns + 1};{y * layout.lines + FIRST_LINE}"
        self.keys("-l", f"{report}M{report}m")

    def insist(self, key, done):
        """Agents ignore a key that comes just after a dialog has opened. A slow one must not get two."""

        def taken():
            for position, each in enumerate([key] if isinstance(key, str) else key):
                time.sleep(0.2 * position)  # two escapes at once would be one other key
                self.keys(each)
            with suppress(AssertionError):
                return until(done, patience=3, poll=POLL)

        until(lambda: done() or taken(), explain=self.screen)

    def paste(self, text):
        self.tmux("set-buffer", "-b", self.name, "--", text)
        self.tmux("paste-buffer", "-p", "-b", self.name, "-t", self.name)

    def paste_until(self, text, is_shown):
        """Agents can lose a paste that comes just after a dialog has closed. A slow one must not keep two."""

        def taken():
            self.paste(text)
            with suppress(AssertionError):
                return until(is_shown, patience=12, poll=POLL)
            self.keys("C-u")
            return False

        until(taken, explain=self.screen)

    def fill_in(self, text):
        def times_shown(screen):
            shown = "".join(screen.replace("┃", "").split())  # that is the edge of a box
            return shown.count("".join(text.split())) + shown.count("[Paste")  # which stands for a long text

        before = times_shown(self.screen())
        self.paste_until(
            text, lambda: all(times_shown(look()) > before for look in (self._look, self.screen))
        )

    def submit(self, text):
        self.fill_in(text)
        self.keys("Enter")

    def _print_last_screen(self):
        with suppress(AssertionError):
            print(self._look().rstrip())

    def close(self):
        self.tmux("kill-session", "-t", self.name)
