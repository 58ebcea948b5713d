"""A simple command, and where its input comes from."""

from dataclasses import dataclass, field

from scenes.hold.budget import Budget


@dataclass(eq=False, slots=True)
class Command:
    # These are the commands whose output reaches this one, by a pipe, a substitution or a file.
    sources: list["Command"] = field(default_factory=list)
    words: list[str] = field(default_factory=list)  # without quotes and redirections
    documents: list[str] = field(default_factory=list)  # here-documents and here-strings
    # Each is here as its operator, its file, and the two together, since a pattern may ask for any of them.
    redirections: list[str] = field(default_factory=list)

    def redirect(self, operator: str, file: str) -> None:
        self.redirections += [operator, file, operator + file]

    def files(self, direction: str) -> list[str]:
        """Those that it reads, for `<`, or writes, for `>`."""
        if not self.redirections:
            return []
        pairs = zip(self.redirections[::3], self.redirections[1::3], strict=True)
        return [file for operator, file in pairs if direction in operator and "<<" not in operator]

    def upstream(self, budget: Budget) -> list["Command"]:
        """Its sources, their sources, and so on."""
        found: dict[Command, None] = {}
        waiting = [self]
        while waiting:
            sources = waiting.pop().sources
            budget.spend(1 + len(sources) / 4)
            for source in sources:
                if source not in found:
                    found[source] = None
                    waiting.append(source)
        return list(found)


def base_name(path: str) -> str:
    return path.rpartition("/")[2]
