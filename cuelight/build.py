"""Tells one Cuelight from another, even where both carry the same version number."""

import hashlib
from functools import cache
from pathlib import Path

from cuelight import __version__

ROOT = Path(__file__).resolve().parents[1]


@cache
def build() -> str:
    digest = hashlib.sha256()
    for package in "cuelight", "hooks", "scenes", "surface":
        for path in sorted((ROOT / package).rglob("*.py")):
            digest.update(path.read_bytes())
    return f"{__version__}+{digest.hexdigest()[:8]}"
