"""Speaks the relay's protocol directly, for when processes could not keep the pace."""

import json
import os
import socket

from hooks.relaying import steady_now
from tests.rig.waiting import PATIENCE


def send_as_relay(path, kind, body, timeout=60):
    """Returns the connection, once the daemon has shown a first sign of having the payload."""
    link = start_as_relay(path, kind, body, timeout)
    assert link.recv(1)
    return link


def message_of_relay(kind, body, pid, started, timeout=None, launched=False, variables=None):
    facts = [pid, started, "", timeout or "", "", "launched" if launched else "", ""]
    context = "\0".join(
        [*map(str, facts), *(f"{name}={value}" for name, value in (variables or {}).items())]
    ).encode()
    hello = {"version": 1, "type": "hook", "kind": kind, "context": len(context), "payload": len(body)}
    return json.dumps(hello).encode() + b"\n" + context + body


def start_as_relay(path, kind, body, timeout=60):
    link = socket.socket(socket.AF_UNIX)
    link.settimeout(PATIENCE)
    link.connect(str(path))
    link.sendall(message_of_relay(kind, body, os.getpid(), steady_now(), timeout))
    return link
