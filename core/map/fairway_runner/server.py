"""Answers the worker's requests, one at a time."""

from __future__ import annotations

import faulthandler
import gc
import os
import resource
import time

from fairway_runner.channel import DONE, RAISED, REFUSED, Channel, UsageError
from fairway_runner.function import load_function
from fairway_runner.imports import Imports
from fairway_runner.values import encode_pickled, encode_value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from fairway_runner.apply import Applier

LINE, JSON = b"lj"
ERROR_LIMIT = 500
# A call that is shorter than this has run no other program.
CHILD_SECONDS = 2e-4


class Mapper:
    """Calls the function on map's inputs."""

    def __init__(self, function: Any, pickles: bool, debugs: bool) -> None:
        self.function = function
        self.encode = encode_pickled if pickles else encode_value
        self.debugs = debugs

    def answer(self, kind: int, number: int, payload: bytes) -> tuple[int, bytes]:
        letter = payload[0]
        item: Any
        if letter == LINE:
            item = payload[1:].decode(errors="surrogateescape")
        elif letter == JSON:
            import json

            item = json.loads(payload[1:])
        else:
            import pickle

            item = pickle.loads(payload[1:])
        value = self.function(**item) if type(item) is dict else self.function(item)
        if self.debugs and value is not None:
            print(value)
        return 0, self.encode(value)


def describe(error: BaseException) -> str:
    """One line, and then the traceback less the runner's own frames."""
    import traceback

    frames = error.__traceback__
    here = os.path.dirname(__file__)
    while frames and frames.tb_frame.f_code.co_filename.startswith(here):
        frames = frames.tb_next
    try:
        words = " ".join(str(error).split())[:ERROR_LIMIT]
    except Exception:
        words = ""
    line = f"{type(error).__name__}: {words}" if words else type(error).__name__
    lines = traceback.format_exception(type(error), error, frames or error.__traceback__)
    return line + "\n" + "".join(lines)


def send_failure(channel: Channel, error: BaseException, cpu: float = 0) -> None:
    if isinstance(error, UsageError):
        channel.send(REFUSED, text="\n".join(error.args))
    else:
        channel.send(RAISED, cpu=cpu, text=describe(error))


def set_up(channel: Channel, setup: bytes) -> Mapper | Applier:
    *fields, source = setup.split(b"\0", 7)
    path, name, params, plan, staging, figures, debug = map(os.fsdecode, fields)
    function = load_function(path, name, source, params)
    if not plan:
        return Mapper(function, pickles=not name, debugs=bool(debug))
    try:
        from fairway_runner.apply import Applier
    except ModuleNotFoundError as error:
        raise UsageError(
            f"apply needs {error.name}", "install it, or set $FAIRWAY_PYTHON"
        ) from None
    return Applier(channel, function, not name, plan, staging, figures)


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def serve() -> None:
    channel = Channel()
    faulthandler.enable()
    # Imports make many objects that live for ever, which collections would go over in vain.
    gc.disable()
    try:
        notes, _, setup = channel.receive()[2].partition(b"\0")
        imports = Imports(os.fsdecode(notes))
        answer = set_up(channel, setup).answer
        imports.note()
    except BaseException as error:
        send_failure(channel, error)
        channel.flush()
        return
    gc.freeze()
    gc.enable()
    channel.send(DONE)

    folder = os.open(".", os.O_PATH)
    children = children_seconds()
    used = time.process_time() + children
    while True:
        kind, number, payload = channel.receive()
        if not kind:
            return
        start = time.monotonic()
        failure = None
        try:
            os.fchdir(folder)  # Whichever task ran here before may have left it.
            number, body = answer(kind, number, payload)
            imports.note()
        except BaseException as error:  # SystemExit too: it ends the task, and not the worker.
            failure = error
        if time.monotonic() - start > CHILD_SECONDS:
            children = children_seconds()
        before, used = used, time.process_time() + children
        if failure is None:
            channel.send(DONE, number, body, used - before)
        else:
            send_failure(channel, failure, used - before)
