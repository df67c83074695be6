"""Bots that play on threads while a test does something else."""

import threading
from collections.abc import Callable, Sequence
from typing import Any, Self


class Threads:
    """Inside a `with`, `play` runs for each member. It must return once `is_leaving` is set."""

    def __init__(self, members: Sequence[Any], play: Callable[[Any], None]) -> None:
        self.members = members
        self.play = play
        self.failures: list[Exception] = []

    def __enter__(self) -> Self:
        self.is_leaving = False
        self.threads = [threading.Thread(target=self.run, args=(one,)) for one in self.members]
        for thread in self.threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.is_leaving = True
        for thread in self.threads:
            thread.join()
        self.check()

    def check(self) -> None:
        if self.failures:
            raise self.failures[0]

    def run(self, member: Any) -> None:
        try:
            self.play(member)
        except Exception as failure:
            self.failures.append(failure)
