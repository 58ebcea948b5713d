"""An emulated device with a person in front of it, on JACK ports or on a socket."""

import fcntl
import os
import socket
import socketserver
import subprocess
import threading
from contextlib import ExitStack, contextmanager, suppress
from itertools import pairwise

from scenes.frame import APPROVE_COLUMN, FIRST_OPTION_COLUMN, REJECT_COLUMN, RETRY, SCENE_COLUMN, STOP
from scenes.grid.paint import LOOKS
from scenes.grid.presses import HOLD
from surface.emulator.families import MODELS
from surface.midi.ports import RtMidi
from tests.rig.system import needs_linux
from tests.rig.waiting import missing, program, until, wait, within

TAP_TIMEOUT = 2.0  # A tap that has not acted by then has been dropped.


class Pad:
    def __init__(self, desk, socket_for, model="launchpad-mini-mk3"):
        self.device = MODELS[model]()
        self._desk, self._socket_for, self._cable = desk, socket_for, ExitStack()

    def plug(self):
        self._cable.enter_context(self._socket_for(self.device))
        return self

    def unplug(self):
        self._cable.close()

    def led(self, place):
        return self.device.picture.get(tuple(place))

    def shape(self, line):
        return "".join("o" if self.led((x, line)) else "." for x in range(4))

    def shows(self, line, state):
        until(lambda: self.shape(line) == LOOKS[state][0], explain=lambda: self.shape(line))

    def lit(self, place):
        return until(lambda: self.led(place), explain=lambda: self.device.picture, poll=0.005)

    def dark(self, place):
        until(lambda: not self.led(place), explain=lambda: self.device.picture, poll=0.005)

    @contextmanager
    def going_out(self, place):
        """Waits after the block for that light to have gone out. The next request may have lit it again."""
        lit, earlier = [bool(self.led(place))], self.device.changed

        def changed():
            earlier()
            lit.append(bool(self.led(place)))

        self.device.changed = changed
        try:
            yield
            until(
                lambda: not self.led(place) or (True, False) in pairwise(lit),
                explain=lambda: self.device.picture,
                poll=0.005,
            )
        finally:
            self.device.changed = earlier

    def tap(self, place, seconds=0.0):
        self.device.press(tuple(place))
        wait(seconds)
        self.device.release(tuple(place))
        wait(0)

    def press(self, place, seconds=0.0, logged=True, is_a_cue=False):
        """The one way to answer a request, or to stop or start a turn. It returns once the daemon has acted.

        The request is known by its id, from the status. A light that goes out proves nothing, because a
        daemon that has stalled darkens every control and drops the tap. So we tap again, as a person would,
        but only while that same request is on offer. `logged` is false where there is no decision log.
        """
        presses, is_for_a_turn = self._desk.presses(), is_a_cue or tuple(place) in (STOP, RETRY)
        wanted = None if is_for_a_turn else until(lambda: self._offered(place), explain=self._desk.rows)

        def has_acted():
            return self._desk.presses() > presses if logged else self._offered(place) != wanted

        def tap():
            if not (self.led(place) and (is_for_a_turn or self._offered(place) == wanted)):
                return has_acted()
            self.tap(place, seconds)
            return within(TAP_TIMEOUT, has_acted)

        until(tap, explain=lambda: f"{wanted} took no press:\n{self._desk.rows()}", poll=0.005)

    def approve(self, line, hold=False, logged=True):
        self.press((APPROVE_COLUMN, line), hold * (HOLD + 0.3), logged)

    def reject(self, line, logged=True):
        self.press((REJECT_COLUMN, line), logged=logged)

    def select(self, line):
        def tap():
            self.lit((SCENE_COLUMN, line))
            self.tap((SCENE_COLUMN, line))
            return within(TAP_TIMEOUT, lambda: self._row_at(line).get("selected"))

        until(tap, explain=self._desk.rows)
        until(lambda: self.lit((SCENE_COLUMN, line)).level == "bright")

    def stop(self, line):
        self.select(line)
        self.press(STOP)

    def cue(self, line):
        """Its first."""
        self.select(line)
        self.press((FIRST_OPTION_COLUMN, line), is_a_cue=True)

    def _row_at(self, line):
        """Line 0 is the top rail, which acts on the selected row."""
        status = until(self._desk.status)
        wanted = {"page": status["page"], "scene": line} if line else {"selected": True}
        return next((row for row in status["sessions"] if wanted.items() <= row.items()), {})

    def _offered(self, place):
        row = self._row_at(place[1])
        return next(((row["id"], each["id"]) for each in row.get("requests", ()) if each["offered"]), None)


@contextmanager
def on_ports(device, api, connect, poll):
    """The input is polled, because only a port with no callback is safe to close."""
    midi, unplugged, sending = RtMidi(api), threading.Event(), threading.Lock()

    def listen():
        while not unplugged.wait(poll):
            while heard := reader.get_message():
                device.receive(bytes(heard[0]))

    def emit(message):
        with sending:
            if not unplugged.is_set():
                writer.send_message(list(message))

    with ExitStack() as clients:
        reader = midi._client(clients, "MidiIn", f"{device.name} in")
        writer = midi._client(clients, "MidiOut", f"{device.name} out")
        reader.ignore_types(sysex=False)
        device.power_on()
        device.emit = emit
        connect(reader, writer)
        listener = threading.Thread(target=listen)
        listener.start()
        try:
            yield device
        finally:
            with sending:
                unplugged.set()
            listener.join()


def on_jack(device):
    def connect(reader, writer):
        reader.open_virtual_port(device.writable)
        writer.open_virtual_port(device.readable)

    return on_ports(device, "UNIX_JACK", connect, poll=0.001)


@contextmanager
def on_socket(folder, device, over_tcp=False):
    """A Windows Python needs TCP, and there a port is also as exclusive as Windows makes it."""
    listeners, links, cable = [], [], threading.Lock()

    class Port(socketserver.StreamRequestHandler):
        disable_nagle_algorithm = over_tcp

        def handle(self):
            links.append(self.request)
            with suppress(OSError), ExitStack() as turn:
                for position, line in enumerate(self.rfile):
                    if line == b"listen\n":
                        if over_tcp and listeners:
                            return
                        listeners.append(self.request)
                        if over_tcp:
                            self.request.sendall(b"open\n")
                    else:
                        if position == 0:
                            turn.enter_context(cable)  # what an earlier connection sent arrives first
                            until(lambda: listeners, poll=0.001)  # the input was opened first
                        device.receive(bytes.fromhex(line.decode()))
            if self.request in listeners:
                listeners.remove(self.request)

    def emit(message):
        for link in list(listeners):
            with suppress(OSError):
                link.sendall(message.hex(" ").encode() + b"\n")

    device.power_on()
    device.emit = emit
    path = folder / f"{device.readable}"
    if over_tcp:
        server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Port)
        (draft := folder.with_name("port")).write_text(str(server.server_address[1]))
        draft.rename(path)
    else:
        server = socketserver.ThreadingUnixStreamServer(str(path), Port)
    with server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield device
        finally:
            path.unlink()
            server.shutdown()
            for link in links:
                with suppress(OSError):
                    link.shutdown(socket.SHUT_RDWR)


@contextmanager
def jack_server():
    """Yields the variables that lead a process to it, and sets them for this one."""
    needs_linux("JACK in python-rtmidi's wheel")
    jackd, jack_wait = program("jackd"), program("jack_wait")
    try:
        import rtmidi  # noqa: F401
    except ImportError as error:
        missing(f"python-rtmidi cannot be loaded: {error}")
    # JACK has eight slots for server names, and frees a crashed one's only when that name returns.
    name = f"cuelight-test-{os.environ.get('PYTEST_XDIST_WORKER', 'main')}"
    variables = {"JACK_DEFAULT_SERVER": name, "JACK_NO_START_SERVER": "1", "JACK_NO_AUDIO_RESERVATION": "1"}
    os.environ.update(variables)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    options = ["-r", "-S", "-t", "50", "-d", "dummy", "-r", "48000", "-p", "128"]
    with open(jackd) as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)  # servers that start together can all fail
        with subprocess.Popen([jackd, "-n", name, *options], **quiet) as server:
            try:
                subprocess.run([jack_wait, "-w", "-t", "10"], check=True, **quiet)
                fcntl.flock(turn, fcntl.LOCK_UN)
                yield variables | {"MIDO_BACKEND": "mido.backends.rtmidi/UNIX_JACK"}
            finally:
                server.terminate()
