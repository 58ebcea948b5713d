"""The latest news of one conversation, kept so that another row or another daemon can be told it all."""

from collections.abc import Iterator
from typing import Generic, TypeVar

from scenes.messages import Ask, Changed, End, Message, Progress, Prompted, Ran, Receipt, Report, Withdraw
from scenes.model import BUSY, RequestKind, State

Told = TypeVar("Told", bound=Message)


class Latest(Generic[Told]):
    def __init__(self) -> None:
        self.asks: dict[str, Ask] = {}
        self._by_type: dict[type, Told] = {}

    def __iter__(self) -> Iterator[Told | Ask]:
        return iter([*self._by_type.values(), *self.asks.values()])

    @property
    def report(self) -> Report:
        report = self._by_type.get(Report)
        return report if isinstance(report, Report) else Report(State.IDLE)

    @property
    def is_busy(self) -> bool:
        """A plan that waits after its turn is only a dialog, which closes when its terminal moves on."""
        asks = (each for each in self.asks.values() if each.request.kind is not RequestKind.PLAN)
        return self.report.state in BUSY or any(asks)

    def note(self, news: Told) -> None:
        match news:
            case Ask() as ask:
                self.asks[ask.request.id] = ask
            case Withdraw(request_id):
                self.asks.pop(request_id, None)
            case Receipt() | End() | Prompted() | Ran() | Changed():
                pass
            case _:
                self._by_type[type(news)] = news
        if isinstance(news, Report) and news.state not in BUSY:
            self.forget(Progress)  # Told again, it would be taken for the next turn's.

    def forget(self, kind: type[Message]) -> None:
        self._by_type.pop(kind, None)
