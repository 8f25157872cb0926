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
import time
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


class _Reader:
    """The background thread. Starting a threading.Thread would cost more than all of a block."""

    stopped_at = 0.0  # of the previous one

    def __init__(self) -> None:
        # Starting and joining a thread doubles a block's cost, so captures in a loop share one.
        self.lingers = time.monotonic() - _Reader.stopped_at < _POLL_SECONDS
        # Each lock is held until the event that it is named for.
        self._stopped, self._ended = _thread.allocate_lock(), _thread.allocate_lock()
        self._stopped.acquire()
        self._ended.acquire()
        _thread.start_new_thread(self._run, ())

    def _run(self) -> None:
        try:
            while not self._stopped.acquire(timeout=_POLL_SECONDS) and self._is_needed():
                if _native.queued_bytes() > _LARGE_QUEUE_BYTES:
                    collect_all(above=_LARGE_QUEUE_BYTES)
        finally:
            self._ended.release()

    def _is_needed(self) -> bool:
        global _reader
        with _lock:
            if _reader is self and not _open:
                _reader = None
            return _reader is self

    def stop(self) -> None:
        self._stopped.release()
        if not _native.has_green_threads() and not sys.is_finalizing():
            self._ended.acquire(timeout=_JOIN_SECONDS)
        _Reader.stopped_at = time.monotonic()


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


def _stop_idle_reader(may_linger: bool = False) -> None:
    global _reader
    with _locked():
        reader = _reader
        if reader is None or _open or (may_linger and reader.lingers):
            return
        _reader = None
    reader.stop()


def collect_all(above: int = 0) -> None:
    for capture in list(_open):
        capture.collect(above)


def _after_fork_in_child() -> None:
    """What the child captured would reach nobody, so captures end there."""
    global _lock, _reader
    _lock, _reader = _thread.RLock(), None
    while _open:
        _native.stop(_open.popitem()[0].handle)


def _at_exit() -> None:
    """A subinterpreter cannot end while it has another thread."""
    _open.clear()
    _stop_idle_reader()


@functools.cache
def _register_handlers() -> None:
    atexit.register(_at_exit)
    os.register_at_fork(before=_stop_idle_reader, after_in_child=_after_fork_in_child)


class Capture(Layer):
    flags = _native.COLLECT

    def __init__(self, rules: Rules) -> None:
        super().__init__(rules)
        self.value: list[Message] = []
        self._parser = _messages.Parser()

    def open(self, is_temporary: bool) -> None:
        super().open(is_temporary)
        if self.handle.value > 0:
            _add(self)

    def close(self, error: BaseException | None) -> None:
        super().close(error)
        if self.handle.value > 0:
            self.collect()
        _open.pop(self, None)
        _stop_idle_reader(may_linger=True)

    def collect(self, above: int = 0) -> None:
        """Takes what is queued now, if that is more than `above` bytes."""
        with _locked():
            left = _native.wait(self.handle, 0)
            left = left if left > above else 0
            while left > 0 and (records := _native.read(self.handle, min(left, _READ_BYTES))):
                self.value += self._parser.parse(records)
                left -= len(records)


class Warnings(Capture):
    def open(self, is_temporary: bool) -> None:
        frame = sys._getframe()
        while frame.f_back and (
            frame.f_globals.get("__package__") == __package__ or frame.f_globals is vars(contextlib)
        ):
            frame = frame.f_back
        self._caller = frame.f_code.co_filename, frame.f_lineno, frame.f_globals
        super().open(is_temporary)

    def close(self, error: BaseException | None) -> None:
        was_open = self in _open  # not in a forked child, nor if it is closed again
        super().close(error)
        if was_open:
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
