"""The board's clock as the MIDI process knows it, which is only from the times in the daemon's messages."""

from collections import deque

from surface.clock import now

BEATS_REMEMBERED = 5  # This is more than a stall can queue up, and few enough to follow a clock that drifts.


class BoardClock:
    """Every message takes time to arrive, so the quickest of them gives the best estimate.

    That estimate is a little behind, which errs on the safe side: a press never seems to have come later
    than it did, and so cannot slip past the end of a guard.
    """

    def __init__(self, sent_at: float) -> None:
        self.ahead = sent_at - now()  # Add this to our own time to get the board's.
        self._best_of_beats = deque([self.ahead], maxlen=BEATS_REMEMBERED)

    def hear(self, sent_at: float, is_beat: bool) -> float:
        """Returns how much longer than the quickest this message has taken."""
        ahead = sent_at - now()
        self._best_of_beats.append(ahead if is_beat else max(ahead, self._best_of_beats.pop()))
        self.ahead = max(self._best_of_beats)
        return self.ahead - ahead
