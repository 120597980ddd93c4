"""Notes the files that the user's code has imported. core/base/imports.h reads the notes."""

from __future__ import annotations

import os
import sys
import time
import zlib

NOT_THE_USERS = (os.path.dirname(os.__file__) + os.sep, os.path.dirname(__file__) + os.sep)


def watched_file(name: str, module: object) -> str | None:
    """An installed package is replaced whole, so its first file stands for it."""
    try:  # getattr() would load a lazy module.
        spec = object.__getattribute__(module, "__spec__")
        path: str = spec.origin if spec.has_location else ""
    except AttributeError:
        return None
    if "-packages/" in path:
        return None if "." in name else path
    return None if path.startswith(NOT_THE_USERS) else path


class Imports:
    """Make it before the user's code runs."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.base = os.getcwd() + os.sep
        self.seen = set(sys.modules)
        self.count = len(sys.modules)
        self.since = time.time_ns()

    def describe(self, path: str) -> bytes:
        """A file that was saved since this process began may be newer than what it loaded."""
        try:
            info = os.stat(path)
        except OSError:
            return b""
        modified = 0 if self.since < info.st_mtime_ns < time.time_ns() else info.st_mtime_ns
        return b"%d %d %s\0" % (info.st_size, modified, os.fsencode(path.removeprefix(self.base)))

    def note(self) -> None:
        """Call it before any result that may rest on a new import is given out."""
        if len(sys.modules) == self.count or not self.folder:
            return
        modules = sys.modules.copy()
        paths = (watched_file(name, modules[name]) for name in modules.keys() - self.seen)
        if text := b"".join(map(self.describe, sorted(filter(None, paths)))):
            self.save(text)
        self.seen, self.count = set(modules), len(modules)

    def save(self, text: bytes) -> None:
        """Workers that import the same files share one note."""
        path = os.path.join(self.folder, f"{zlib.crc32(text):08x}.note")
        if os.path.exists(path):
            return
        os.makedirs(self.folder, exist_ok=True)
        with open(f"{path}.{os.urandom(8).hex()}", "wb") as draft:
            draft.write(text)
            draft.flush()
            os.fsync(draft.fileno())
        os.replace(draft.name, path)
