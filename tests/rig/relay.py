"""Speaks the relay's protocol directly, for when processes could not keep the pace."""

import json
import os
import socket

from hooks.relay import steady_now
from tests.rig.waiting import PATIENCE


def send_as_relay(path, kind, body, timeout=60):
    """Returns the connection, once the daemon has shown a first sign of having the payload."""
    link = start_as_relay(path, kind, body, timeout)
    assert link.recv(1)
    return link


def start_as_relay(path, kind, body, timeout=60):
    context = "\0".join([str(os.getpid()), str(steady_now()), "", str(timeout), "", "", ""]).encode()
    hello = {"version": 1, "type": "hook", "kind": kind, "context": len(context), "payload": len(body)}
    link = socket.socket(socket.AF_UNIX)
    link.settimeout(PATIENCE)
    link.connect(str(path))
    link.sendall(json.dumps(hello).encode() + b"\n" + context + body)
    return link
