from typing import Any


class FairwayError(RuntimeError):
    """The program refused a call, or could not finish it."""


class TaskError(FairwayError):
    """A task failed in every attempt. `error` is one line, such as the exception or the signal."""

    def __init__(self, input: Any, error: str, traceback: str) -> None:
        super().__init__(input, error, traceback)
        self.input = input
        self.error = error
        self.traceback = traceback

    def __str__(self) -> str:
        return f"the task for {self.input!r} failed: {self.error}\n{self.traceback}".rstrip()
