"""Rules that are in force. The library keeps the layers; an object here only holds a handle."""

from __future__ import annotations

import contextlib
import ctypes
import sys
from collections.abc import Callable

from . import _messages, _native, _streams
from ._blocks import Scope
from ._rules import Rules

_REPLAY_BYTES = 128 * 1024


def flush_python_streams() -> None:
    for stream in (sys.__stdout__, sys.__stderr__):
        # The application will meet a broken stream itself.
        with contextlib.suppress(OSError, ValueError, RuntimeError):
            if stream is not None:
                stream.flush()


class Layer(Scope):
    flags = 0

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.handle = ctypes.c_int()
        self._taps: list[_streams.Tap] = []

    def open(self, is_temporary: bool) -> None:
        flags = self.flags | self.rules.flags | (_native.TEMPORARY if is_temporary else 0)
        self._settle()
        _native.start(_native.Request(self.rules.text, flags, self.handle))
        if self.rules.may_use_via and self.handle.value > 0:
            _streams.attach(self, self._taps, self.rules.relies_on_via)

    def close(self, error: BaseException | None) -> None:
        try:
            self._settle()
        finally:
            _native.stop(self.handle)
        for tap in self._taps:
            tap.detach(self)

    def last_resorts(self) -> list[Callable[[object], object]]:
        return [_native.stopper(self.handle)]

    def _settle(self) -> None:
        """Text is filtered by the rules under which it was printed."""
        for tap in self._taps:
            tap.release()
        if self.rules.sees_python:
            flush_python_streams()


class Mute(Layer):
    flags = _native.OWN_REPLAY

    def close(self, error: BaseException | None) -> None:
        if error is not None and self.handle.value > 0:
            self._settle()
            _native.flush()
            hidden = _native.read(self.handle, _REPLAY_BYTES)
            if hidden:
                _messages.add_note(error, hidden.rstrip("\n"))
        super().close(error)
