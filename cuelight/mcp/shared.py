"""The server of all of a desk's clients: shared DAEMON FIRST_CLIENT [LISTENER], the last two as descriptors.

It ends with its last client.
"""

import os
import sys
from pathlib import Path
from socket import socket as Socket


def main(daemon: str, *descriptors: str) -> None:
    if os.fork():  # Some clients end all that is below their server, and this is not one client's alone.
        os._exit(0)
    os.chdir("/")

    import anyio

    from cuelight.mcp.clients import serve_all

    os.dup2(1, 2)  # A failure to load was for the first client's log. From here on we hold nothing of its.
    first, *listeners = (Socket(fileno=int(each)) for each in descriptors)
    anyio.run(serve_all, Path(daemon), first, listeners)


if __name__ == "__main__":
    main(*sys.argv[1:])
