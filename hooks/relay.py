"""What an agent runs for each hook: relay.py KIND SOCKET TIMEOUT [launched[=LABEL]].

Python compiles a script on every run, but a module only once. So the work is in `relaying.py`.
"""

import posix
import sys

if __name__ == "__main__":
    try:
        sys.path.insert(0, __file__.rpartition("/hooks/")[0])
        from hooks.relaying import relay

        relay(*sys.argv[1:5])  # type: ignore[arg-type]
    finally:
        posix._exit(0)
