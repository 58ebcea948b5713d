"""The entry point."""

import os
import sys


def main() -> None:
    # A project's own `hooks` or `scenes` package must never stand in for ours.
    sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    from cuelight.cli import run

    run()


if __name__ == "__main__":
    main()
