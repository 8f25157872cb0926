"""The labels of `context`."""

from __future__ import annotations

import threading

from . import _native
from ._blocks import Scope


class _Labels(threading.local):
    def __init__(self) -> None:
        # The values of each name, in the order of opening. Tasks end their blocks in any order.
        self.by_name: dict[str, dict[Context, str]] = {}


_labels = _Labels()


class Context(Scope):
    def __init__(self, values: dict[str, str]) -> None:
        self._values = values
        self._by_name = _labels.by_name

    def open(self, is_temporary: bool) -> None:
        for name, value in self._values.items():
            self._by_name.setdefault(name, {})[self] = value
            _native.set_value(name, value)

    def close(self, error: BaseException | None) -> None:
        for name in self._values:
            values = self._by_name.get(name, {})
            values.pop(self, None)
            try:
                _native.set_value(name, next(reversed(values.values()), None))
            except ValueError:
                return  # `open` has stopped at this name, and has reported it
