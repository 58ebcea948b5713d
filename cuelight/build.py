"""Tells one Cuelight from another, even where both carry the same version number."""

import hashlib
import os
from functools import cache
from pathlib import Path

from cuelight import __version__

ROOT = Path(__file__).resolve().parents[1]


@cache
def build() -> str:
    digest = hashlib.sha256()
    for package in "cuelight", "hooks", "scenes", "surface":
        for folder, folders, names in os.walk(ROOT / package):  # This is twice as quick as `rglob`.
            folders[:] = sorted(set(folders) - {"__pycache__"})
            for name in sorted(name for name in names if name.endswith(".py")):
                with open(f"{folder}/{name}", "rb", 0) as file:
                    digest.update(file.read())
    return f"{__version__}+{digest.hexdigest()[:8]}"
