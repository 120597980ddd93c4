"""Loads the user's function. Imports wait until they are needed: most runs need none."""

from __future__ import annotations

import os
import sys

from fairway_runner.channel import UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Function = Callable[..., Any]


def load_function(path: str, name: str, source: bytes, params: str) -> Function:
    """`name` is empty when `source` is a pickle. `params` is a JSON object, or empty."""
    function = load_source(path, name, source) if name else load_pickle(source)
    if not params:
        return function
    import functools
    import json

    return functools.partial(function, **json.loads(params))


def load_pickle(source: bytes) -> Function:
    """The package sends its sys.path first, for the modules that the function uses."""
    import io
    import pickle

    stream = io.BytesIO(source)
    sys.path[:0] = pickle.load(stream)
    function: Function = pickle.load(stream)
    return function


def load_source(path: str, name: str, source: bytes) -> Function:
    """Runs the file as `import` would, with its folder first on sys.path."""
    sys.path.insert(0, os.path.dirname(path))
    sys.argv = [path]
    stem = os.path.splitext(os.path.basename(path))[0]
    module = type(sys)(f"{stem}_udf" if stem in sys.modules else stem)
    module.__file__ = path
    sys.modules[module.__name__] = module
    exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    function: Function | None = getattr(module, name, None)
    if not callable(function):
        defined = (
            key
            for key, value in vars(module).items()
            if callable(value) and getattr(value, "__module__", None) == module.__name__
        )
        raise UsageError(
            f"{path} has no function named {name!r}", f"it defines {', '.join(defined) or 'none'}"
        )
    return function
