"""Profiles on disk: the shipped ones, the user's own, and `extends` between them."""

from pathlib import Path
from typing import Any

from surface.errors import FileError
from surface.midi.profile import FORMAT, Profile, build
from surface.toml_file import read_table, suggest

SHIPPED = Path(__file__).resolve().parents[2] / "hardware-profiles"

# These describe one model, so half of a parent's would be wrong. Other tables merge key by key.
_REPLACED_WHOLE = {"ports", "identity", "mode"}


class Catalog:
    def __init__(self, own_folder: Path | None = None) -> None:
        self._shipped = _files(SHIPPED)
        self._own = _files(own_folder) if own_folder else {}

    def all(self) -> tuple[list[Profile], list[FileError]]:
        """The user's come first, so they win a port. A broken one gives way to the shipped one."""
        profiles: dict[str, Profile] = {}
        errors = []
        for name, path in [*self._own.items(), *self._shipped.items()]:
            try:
                if name not in profiles:
                    profiles[name] = self.load(path)
            except FileError as error:
                errors.append(error)
        return list(profiles.values()), errors

    def find(self, id_or_path: str) -> Profile:
        known = self._shipped | self._own
        if id_or_path in known:
            return self.load(known[id_or_path])
        path = Path(id_or_path).expanduser()
        if path.suffix.lower() == ".toml" or "/" in id_or_path or path.exists():
            return self.load(path)
        raise FileError(id_or_path, "", f"no such profile; {suggest(id_or_path, list(known))}")

    def load(self, path: Path) -> Profile:
        return build(path, self._table(path, ()), is_shipped=path.parent == SHIPPED)

    def _table(self, path: Path, children: tuple[Path, ...]) -> dict[str, Any]:
        table = read_table(path, FORMAT)
        if "format" not in table:
            raise FileError(path, "format", f"missing; add format = {FORMAT} as the first line")
        if "extends" not in table:
            return table
        name = str(table.pop("extends"))
        # A user's file may take a shipped profile's id and extend that same profile.
        known = self._shipped if path.parent == SHIPPED or name == path.stem else self._shipped | self._own
        if name not in known:
            raise FileError(path, "extends", f"no profile {name}; {suggest(name, list(known))}")
        if known[name] in (*children, path):
            raise FileError(path, "extends", f"{name} leads back to this file")
        merged = self._table(known[name], (*children, path))
        for key, value in table.items():
            both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
            merged[key] = merged[key] | value if both_tables and key not in _REPLACED_WHOLE else value
        return merged


def _files(folder: Path) -> dict[str, Path]:
    paths = sorted(folder.glob("[!.]*"))  # editors leave hidden lock files beside the real one
    return {path.stem: path for path in paths if path.suffix.lower() == ".toml"}
