"""Lets `via` see what native code writes through sys.stdout and sys.stderr.

`via` needs the text while the library is still on the stack. In a notebook these streams lead to no
descriptor, and elsewhere Python buffers them. So their `write` and `flush` are replaced for as long
as a layer needs it. The stream objects stay the same, since logging handlers hold on to them.
"""

from __future__ import annotations

import contextlib
import sys
import threading
from typing import Any

from . import _native

# These are on the stack because of the call that asks for it, or all the time in a notebook.
_PYTHONS_OWN = (b"libffi", b"_ctypes", b"_asyncio", b"libpython", b"libquiet")


class Tap:
    """Stands in for one stream's `write`."""

    def __init__(self, stream: Any, descriptor: int) -> None:
        self.users: set[object] = set()
        self._stream, self._descriptor = stream, descriptor
        self._write, self._flush = stream.write, stream.flush
        self._replaced = {name: vars(stream).get(name) for name in ("write", "flush")}
        self._is_descriptor = _is_standard_descriptor(stream)
        self._unfinished: dict[int, tuple[list[bytes], list[str]]] = {}  # by thread: stack, pieces

    def __call__(self, text: str) -> Any:
        if not self.users or not isinstance(text, str):
            return self._write(text)
        if self._is_descriptor:
            length = self._write(text)
            self._flush()
            return length
        stack = [name for name in _native.stack() if not name.startswith(_PYTHONS_OWN)]
        thread = threading.get_ident()
        if "\0" in text or _native.filter_text(self._descriptor, stack, b"") is None:
            self._release(thread)
            return self._write(text)
        # A rule for several lines needs them together, and `print` sends the last newline apart.
        self._unfinished.setdefault(thread, (stack, []))[1].append(text)
        if text.endswith("\n"):
            self._release(thread)
        return len(text)

    def flush(self) -> Any:
        if self._unfinished:
            self._release(threading.get_ident())
        return self._flush()

    def release(self) -> None:
        for thread in list(self._unfinished):
            self._release(thread)

    def _release(self, thread: int) -> None:
        stack, pieces = self._unfinished.pop(thread, ([], []))
        if pieces:
            text = "".join(pieces).encode("utf-8", "surrogatepass")
            kept = _native.filter_text(self._descriptor, stack, text)
            if kept is None or kept == text:
                self._write("".join(pieces))
            elif kept:
                self._write(kept.decode("utf-8", "replace"))

    def detach(self, user: object) -> None:
        self.users.discard(user)
        attributes = vars(self._stream)
        # If somebody has replaced `write` in turn, this stays in the chain and passes all text on.
        if not self.users and attributes.get("write") is self:
            for name, replaced in self._replaced.items():
                attributes.pop(name, None)
                attributes.update({} if replaced is None else {name: replaced})


def _is_standard_descriptor(stream: Any) -> bool:
    with contextlib.suppress(OSError, ValueError, AttributeError):
        return stream.fileno() in (1, 2)
    return False


def attach(user: object, taps: list[Tap], with_descriptors: bool) -> None:
    """Adds to `taps` what the user must detach from."""
    for stream, descriptor in ((sys.stdout, 1), (sys.stderr, 2)):
        can_be_tapped = all(hasattr(stream, name) for name in ("__dict__", "write", "flush"))
        if can_be_tapped and (with_descriptors or not _is_standard_descriptor(stream)):
            tap = vars(stream).get("write")
            tap = tap if isinstance(tap, Tap) else Tap(stream, descriptor)
            taps.append(tap)
            tap.users.add(user)
            vars(stream).update(write=tap, flush=tap.flush)
