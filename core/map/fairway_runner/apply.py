"""Answers `fairway apply`. orchestrator/apply.c writes the plan."""

from __future__ import annotations

import json
import os
import sys
from typing import Any

from fairway_runner.channel import CALL, STARTED, Channel
from fairway_runner.values import encode_pickled, encode_value

SURVEY = ord("v")
SHUFFLE_STEPS = {ord("s"): "split", ord("m"): "merge", ord("i"): "index"}


class Applier:
    def __init__(
        self, channel: Channel, function: Any, pickles: bool, plan: str, staging: str, figures: str
    ) -> None:
        self.channel = channel
        self.function = function
        self.pickles = pickles
        self.plan = json.loads(plan)
        self.figure_folder = figures
        self.shares: Any = None
        if self.plan["mode"] in ("rows", "groups", "table"):
            from fairway_runner import shares

            kinds = {"rows": shares.Chunks, "groups": shares.Groups, "table": shares.Whole}
            self.shares = kinds[self.plan["mode"]](self.plan, staging)

    def answer(self, kind: int, number: int, payload: bytes) -> tuple[int, bytes]:
        if kind == CALL:
            return self.call(number, is_watched=bool(payload))
        if kind == SURVEY and number:
            return 0, b""
        if kind == SURVEY:
            return self.shares.survey() if self.shares else self.plan["times"], b""
        return getattr(self.shares, SHUFFLE_STEPS[kind])(number, **json.loads(payload)), b""

    def call(self, task: int, is_watched: bool) -> tuple[int, bytes]:
        if self.shares:
            name, labels, *arguments = self.shares.take(task)
        elif self.plan["mode"] == "index":
            name, labels, arguments = f"index {task + 1}", {"index": task + 1}, [task + 1]
        else:
            name, labels, arguments = "", {}, []
        self.channel.send(STARTED, text=name)
        if is_watched:
            self.channel.flush()
        try:
            value = self.function(*arguments)
            figures = self.save_figures(task, value)
        finally:
            if pyplot := sys.modules.get("matplotlib.pyplot"):
                pyplot.close("all")
        if self.pickles:
            return len(figures), encode_pickled(value, tuple(labels.values()), figures)
        is_drawing = type(value).__module__.startswith("matplotlib")
        return len(figures), encode_value(None if is_drawing else value, labels)

    def save_figures(self, task: int, value: Any) -> list[str]:
        """Those that pyplot has open, and one that the function returned."""
        if "matplotlib.figure" not in sys.modules:
            return []
        pyplot = sys.modules.get("matplotlib.pyplot")
        figures = [pyplot.figure(number) for number in pyplot.get_fignums()] if pyplot else []
        if isinstance(value, sys.modules["matplotlib.figure"].Figure) and value not in figures:
            figures.append(value)
        paths = []
        for number, figure in enumerate(figures, 1):
            os.makedirs(self.figure_folder, exist_ok=True)
            paths.append(os.path.join(self.figure_folder, f"task-{task + 1}-{number}.png"))
            figure.savefig(paths[-1], format="png")
        return paths
