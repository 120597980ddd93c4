"""Messages to and from the worker, on a descriptor that the user's code knows nothing of."""

from __future__ import annotations

import fcntl
import os
import struct

GIVEN_DESCRIPTOR = 3
PRIVATE_DESCRIPTORS = 100
HEADER = struct.Struct("=IIQQd")  # Kind, size of the text, number, size of the body, CPU seconds.
TEXT_LIMIT = 1 << 15

CALL = ord("c")
DONE, STARTED, RAISED, REFUSED = b"dsru"


class UsageError(Exception):
    """A mistake in the command, which ends the run. Its arguments are a message and a hint."""


class Channel:
    def __init__(self) -> None:
        self.descriptor = fcntl.fcntl(GIVEN_DESCRIPTOR, fcntl.F_DUPFD_CLOEXEC, PRIVATE_DESCRIPTORS)
        os.close(GIVEN_DESCRIPTOR)
        self.read = os.fdopen(self.descriptor, "rb").read
        self.held = b""
        self.is_forked = False
        os.register_at_fork(after_in_child=lambda: setattr(self, "is_forked", True))

    def receive(self) -> tuple[int, int, bytes]:
        """The kind, number and payload of a request. Kind 0 means that there are no more."""
        self.flush()
        header = self.read(HEADER.size)
        if not header:
            return 0, 0, b""
        kind, _, number, size, _ = HEADER.unpack(header)
        return kind, number, self.read(size)

    def send(
        self, kind: int, number: int = 0, body: bytes = b"", cpu: float = 0, text: str = ""
    ) -> None:
        """The message leaves at the next flush, which receive() does."""
        words = text.encode(errors="backslashreplace") if text else b""
        if len(words) > TEXT_LIMIT:
            words = words[: TEXT_LIMIT // 2] + b"\n...\n" + words[-TEXT_LIMIT // 2 :]
        self.held += HEADER.pack(kind, len(words), number, len(body), cpu) + words + body

    def flush(self) -> None:
        if self.is_forked:  # A copy of this process has returned from the function too.
            os._exit(0)
        messages, self.held = self.held, b""
        sent = os.write(self.descriptor, messages) if messages else 0
        while sent < len(messages):
            sent += os.write(self.descriptor, memoryview(messages)[sent:])
