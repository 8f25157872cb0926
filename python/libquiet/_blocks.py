"""What `with` statements and decorators use."""

from __future__ import annotations

import contextlib
import functools
import inspect
import threading
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

from . import _layers, _native, _receivers, _rules
from ._messages import Message

Function = TypeVar("Function", bound=Callable[..., Any])


class Silence:
    def __init__(self, rules: list[_rules.Rule]) -> None:
        self._layer = _layers.Layer(rules)

    def __enter__(self) -> None:
        _layers.open_block(self._layer)

    def __exit__(self, *exception: object) -> None:
        _layers.close_block(self._layer)

    def __call__(self, function: Function) -> Function:
        def call(*arguments: Any, **keywords: Any) -> Any:
            with self:
                return function(*arguments, **keywords)

        def generate(*arguments: Any, **keywords: Any) -> Any:
            with self:
                return (yield from function(*arguments, **keywords))

        async def wait(*arguments: Any, **keywords: Any) -> Any:
            with self:
                return await function(*arguments, **keywords)

        wrapper: Callable[..., Any] = call
        if inspect.iscoroutinefunction(function):
            wrapper = wait
        elif inspect.isgeneratorfunction(function):
            wrapper = generate
        return cast(Function, functools.wraps(function)(wrapper))


class Capture:
    def __init__(self, rules: list[_rules.Rule]) -> None:
        self._receiver = _receivers.Capture(rules)
        self._layer = _layers.Layer(rules, self._receiver)

    def __enter__(self) -> list[Message]:
        self._receiver.thread = threading.get_native_id()
        _layers.open_block(self._layer)
        return self._receiver.messages

    def __exit__(self, *exception: object) -> None:
        _layers.close_block(self._layer)
        self._receiver.complete()


class _Contexts(threading.local):
    def __init__(self) -> None:
        self.open: dict[object, dict[str, str]] = {}  # in the order of opening


_contexts = _Contexts()


@contextlib.contextmanager
def context(values: dict[str, str]) -> Iterator[None]:
    key, opened, applied = object(), _contexts.open, []
    try:
        opened[key] = values
        for name, value in values.items():
            _native.set_value(name, value)
            applied.append(name)
        yield
    finally:
        # The tasks of one thread end their blocks in any order.
        del opened[key]
        left = {name: value for each in opened.values() for name, value in each.items()}
        for name in applied:
            _native.set_value(name, left.get(name))
