"""A limit on the work that one request may cause.

Work is counted, not timed, so a command gets the same answer on every machine. A step takes a
little under a microsecond. Whatever grows with the input is paid for before it is done.
"""

STEPS = 6_500
DEEPEST = 120  # Reading is recursive, and Python's stack is small.


class OverBudget(Exception):
    pass


class Budget:
    def __init__(self) -> None:
        self.left: float = STEPS
        self.depth = 0

    def spend(self, steps: float) -> None:
        self.left -= steps
        if self.left < 0:
            raise OverBudget

    def descend(self) -> None:
        self.depth += 1
        if self.depth > DEEPEST:
            raise OverBudget

    def ascend(self) -> None:
        self.depth -= 1
