"""A Windows Python under Wine, as the daemon in WSL would start one."""

import json
import subprocess
import tempfile
from contextlib import contextmanager

from tests.rig.desk import ROOT
from tests.rig.system import needs_linux
from tests.rig.waiting import missing, program

PYTHON = ROOT / ".cache/windows/python.exe"
_MOVED_CLOCK = "import time\n_real = time.perf_counter\ntime.perf_counter = lambda: _real() + {}\n"


@contextmanager
def wine_prefix():
    """Yields the words that start a Windows program in it."""
    needs_linux("Wine here")
    wine, server = program("wine"), program("wineserver")
    if not PYTHON.exists():
        missing("there is no Windows Python; run `make windows-python`")
    with tempfile.TemporaryDirectory(prefix="wine") as home:
        variables = {"WINEPREFIX": home, "WINEDEBUG": "-all", "WINEDLLOVERRIDES": "mscoree,mshtml="}
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        quiet["env"] = variables | {"HOME": home, "PATH": "/usr/bin:/bin"}
        subprocess.run([server, "--persistent"], check=True, **quiet)
        try:
            subprocess.run([wine, "wineboot", "--init"], check=True, **quiet)
            # Wine ends its services with its last program, and would start them again for each test.
            with subprocess.Popen([wine, "cmd"], stdin=subprocess.PIPE, **quiet):
                yield ["env", *(f"{name}={value}" for name, value in variables.items()), wine]
        finally:
            subprocess.run([server, "--kill"], **quiet)
            subprocess.run([server, "--wait"], **quiet)


def windows_python(desk, wine, cuelight=ROOT, clock_ahead=0):
    """The words for `midi_python`. Its devices are the desk's, and as exclusive as Windows makes them."""
    desk.use_tcp_cables()
    site = desk.home / f"site{clock_ahead}"
    site.mkdir(exist_ok=True)
    (site / "sitecustomize.py").write_text(_MOVED_CLOCK.format(clock_ahead))
    folders = ";".join(f"Z:{each}" for each in (site, ROOT / "tests/rig/backend", cuelight) if each)
    return [wine[0], f"PYTHONPATH={folders}", *wine[1:], str(PYTHON)]


def use_windows(desk, wine, **options):
    desk.settings(f"midi_python = {json.dumps(windows_python(desk, wine, **options))}")
