"""Layers whose messages go into a list.

Messages are left in the library's queue for as long as possible, because after a crash those come
out on their streams, while a Python list is gone. A background thread takes them only when a queue
is growing large. It runs while any capture is open.
"""

from __future__ import annotations

import _thread
import atexit
import contextlib
import functools
import os
import sys
import warnings
from contextlib import AbstractContextManager
from typing import Any

from . import _messages, _native
from ._layers import Layer
from ._messages import Message, NativeWarning
from ._rules import Rules

_POLL_SECONDS = 0.01
_JOIN_SECONDS = 0.5
_LARGE_QUEUE_BYTES = 1024 * 1024
_READ_BYTES = 64 * 1024


def has_green_threads() -> bool:
    """Under gevent or eventlet, a thread that waits in native code stops all the others."""
    return _thread.start_new_thread.__module__ != "_thread"


class _Reader:
    """The background thread. Starting a threading.Thread would cost more than all of a block."""

    def __init__(self) -> None:
        # Each lock is held until the event that it is named for.
        self._stopped, self._ended = _thread.allocate_lock(), _thread.allocate_lock()
        self._stopped.acquire()
        self._ended.acquire()
        _thread.start_new_thread(self._run, ())

    def _run(self) -> None:
        try:
            # The second condition ends a thread whose start or stop was interrupted.
            while not self._stopped.acquire(timeout=_POLL_SECONDS) and (_open or _reader is self):
                if _native.queued_bytes() > _LARGE_QUEUE_BYTES:
                    collect_all(above=_LARGE_QUEUE_BYTES)
        finally:
            self._ended.release()

    def stop(self) -> None:
        self._stopped.release()
        if not has_green_threads() and not sys.is_finalizing():
            self._ended.acquire(timeout=_JOIN_SECONDS)


_lock = _thread.RLock()  # over the next two, and moving messages from a queue to a list
_open: dict[Capture, None] = {}
_reader: _Reader | None = None


def _locked() -> AbstractContextManager[Any]:
    # At the very end, other threads are frozen with the locks that they hold.
    return contextlib.nullcontext() if sys.is_finalizing() else _lock


def _add(capture: Capture) -> None:
    global _reader
    _register_handlers()
    with _locked():
        _open[capture] = None
        if _reader is None and not sys.is_finalizing():
            # Where threads are refused, as in some subinterpreters, the queue has to be enough.
            with contextlib.suppress(RuntimeError):
                _reader = _Reader()


def _remove(captures: list[Capture]) -> None:
    global _reader
    reader = None
    with _locked():
        for capture in captures:
            _open.pop(capture, None)
        if not _open:
            reader, _reader = _reader, None
    if reader is not None:
        reader.stop()


def collect_all(above: int = 0) -> None:
    for capture in list(_open):
        capture.collect(above)


def _after_fork_in_child() -> None:
    """What the child captured would reach nobody, so captures end there."""
    global _lock, _reader
    _lock, _reader = _thread.RLock(), None
    for capture in list(_open):
        capture.close(None)


@functools.cache
def _register_handlers() -> None:
    # A subinterpreter cannot end while it has another thread.
    atexit.register(lambda: _remove(list(_open)))
    os.register_at_fork(after_in_child=_after_fork_in_child)


class Capture(Layer):
    flags = _native.COLLECT

    def __init__(self, rules: Rules) -> None:
        super().__init__(rules)
        self.value: list[Message] = []

    def open(self, is_temporary: bool) -> None:
        super().open(is_temporary)
        if self.handle.value > 0:
            _add(self)

    def close(self, error: BaseException | None) -> None:
        super().close(error)
        if self.handle.value > 0:
            self.collect()
        _remove([self])

    def collect(self, above: int = 0) -> None:
        """Takes what is queued now, if that is more than `above` bytes."""
        with _locked():
            left = _native.wait(self.handle, 0)
            left = left if left > above else 0
            while left > 0 and (records := _native.read(self.handle, min(left, _READ_BYTES))):
                self.value += _messages.parse(records)
                left -= len(records)


class Warnings(Capture):
    def open(self, is_temporary: bool) -> None:
        frame = sys._getframe()
        own = (__package__, "contextlib")
        while (
            frame.f_back
            and (frame.f_globals.get("__package__") or frame.f_globals.get("__name__")) in own
        ):
            frame = frame.f_back
        self._caller = (frame.f_code.co_filename, frame.f_lineno, frame.f_globals)
        self._process = os.getpid()
        super().open(is_temporary)

    def close(self, error: BaseException | None) -> None:
        super().close(error)
        if self.value and self._process == os.getpid():
            self._process = 0
            warn(self.value, *self._caller, error)


def warn(
    messages: list[Message],
    file: str,
    line: int,
    module: dict[str, Any],
    error: BaseException | None,
) -> None:
    """Warns as if at this line. If filters make errors of the warnings, the first is raised with
    the others as its notes. An exception that is under way gets them all as notes instead."""
    failure = error
    name, registry = module.get("__name__", "?"), module.setdefault("__warningregistry__", {})
    for message in messages:
        try:
            warnings.warn_explicit(message.text, NativeWarning, file, line, name, registry)
        except NativeWarning as warning:
            if failure is None:
                failure = warning
            else:
                _messages.add_note(failure, message.text)
    if failure is not None and failure is not error:
        raise failure
