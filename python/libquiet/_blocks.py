"""What `with` statements, decorators and start() use.

`__exit__` is Python code, so a pending KeyboardInterrupt can be raised before its first line. To
close the block all the same, each `with` statement gets an exit function of its own. The statement
holds the only reference to it, from before `__enter__` until it is left in whichever way. If the
function is freed while the block is still open, the callbacks of weak references close it.
"""

from __future__ import annotations

import functools
import inspect
import threading
import weakref
from collections.abc import Callable
from typing import Any, Generic, TypeVar, cast

from . import _native

Function = TypeVar("Function", bound=Callable[..., Any])
Value = TypeVar("Value")


class Scope:
    """One use of a block, from its start to its end."""

    value: Any = None  # what `with` gives
    is_new = True
    thread = 0  # that opened it
    is_temporary = False
    guards: list[weakref.ref[Any]] | None = None

    def open(self, is_temporary: bool) -> None:
        """`is_temporary` is true in a `with` statement, which only its own thread can end."""
        raise NotImplementedError

    def close(self, error: BaseException | None) -> None:
        """Undoes as much of `open` as has happened. It may be interrupted and called again."""
        raise NotImplementedError

    def last_resorts(self) -> list[Callable[[object], object]]:
        """Native callbacks for the part of `close` that must survive any number of interrupts."""
        return []


class _Exit:
    """`Block.__exit__`, as a descriptor. A `with` statement looks it up just before it enters."""

    def __get__(self, block: Block[Any] | None, owner: object = None) -> Callable[..., None]:
        if block is None:
            return lambda block, kind, error, traceback: block._stop(error)  # for ExitStack
        scope = block._new_scope()
        function = functools.partial(block._exit, scope)
        callbacks = [lambda _: block._close(scope, None), *scope.last_resorts()]
        scope.guards = [weakref.ref(function, callback) for callback in callbacks]
        block._next[threading.get_ident()] = scope
        return function


class Block(Generic[Value]):
    """A context manager and decorator. It may be open many times at once, in any threads."""

    def __init__(self, new_scope: Callable[[], Scope]) -> None:
        self._new_scope = new_scope
        self._next: dict[int, Scope] = {}  # for each thread's next `__enter__`
        self._open: dict[Scope, None] = {}  # in the order of opening

    def start(self) -> Value:
        """Opens the block until `stop`, and returns what `with` would give."""
        return self._start(self._new_scope(), is_temporary=False)

    def stop(self) -> None:
        """Ends the latest `start`. Without one it does nothing."""
        self._stop(None, is_temporary=False)

    def __enter__(self) -> Value:
        scope = self._next.pop(threading.get_ident(), None)
        if scope is None or not scope.is_new:
            scope = self._new_scope()
        return self._start(scope, is_temporary=True)

    __exit__ = _Exit()

    def _start(self, scope: Scope, is_temporary: bool) -> Value:
        try:
            self._open[scope] = None
            scope.is_new, scope.thread = False, threading.get_ident()
            scope.is_temporary = is_temporary
            scope.open(is_temporary)
            return cast(Value, scope.value)
        except BaseException:
            self._close(scope, None)
            raise

    def _exit(self, scope: Scope, kind: object, error: BaseException | None, _: object) -> None:
        if scope.is_new:  # `__enter__` was called by hand, before this function was looked up
            self._stop(error)
        self._close(scope, error)

    def _stop(self, error: BaseException | None, is_temporary: bool = True) -> None:
        """Closes the latest scope of that kind: this thread's, or else any."""
        scopes = [scope for scope in list(self._open) if scope.is_temporary == is_temporary]
        own = [scope for scope in scopes if scope.thread == threading.get_ident()]
        if scopes:
            self._close((own or scopes)[-1], error)

    def _close(self, scope: Scope, error: BaseException | None) -> None:
        scope.is_new = False
        if scope in self._open:
            try:
                scope.close(error)
            except BaseException:
                scope.close(None)
                raise
            finally:
                self._open.pop(scope, None)
        scope.guards = None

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

        async def generate_async(*arguments: Any, **keywords: Any) -> Any:
            # An asynchronous generator has no `yield from` to pass on values and exceptions.
            with self:
                generator = function(*arguments, **keywords)
                step = generator.asend(None)
                while True:
                    try:
                        item = await step
                    except StopAsyncIteration:
                        return
                    try:
                        step = generator.asend((yield item))
                    except GeneratorExit:
                        await generator.aclose()
                        raise
                    except BaseException as error:
                        step = generator.athrow(error)

        wrapper: Callable[..., Any] = call
        if inspect.iscoroutinefunction(function):
            wrapper = wait
        elif inspect.isgeneratorfunction(function):
            wrapper = generate
        elif inspect.isasyncgenfunction(function):
            wrapper = generate_async
        return cast(Function, functools.wraps(function)(wrapper))


class _Labels(threading.local):
    def __init__(self) -> None:
        # The values of each name, in the order of opening. Tasks end their blocks in any order.
        self.by_name: dict[str, dict[Context, str]] = {}


_labels = _Labels()


class Context(Scope):
    """The labels of `context`."""

    def __init__(self, values: dict[str, str]) -> None:
        self._values = values
        self._by_name = _labels.by_name

    def open(self, is_temporary: bool) -> None:
        for name, value in self._values.items():
            self._by_name.setdefault(name, {})[self] = value
            _native.set_value(name, value)

    def close(self, error: BaseException | None) -> None:
        for name in self._values:
            self._by_name.get(name, {}).pop(self, None)
            values = _labels.by_name.get(name, {})  # a generator may end in another thread
            try:
                _native.set_value(name, next(reversed(values.values()), None))
            except ValueError:
                return  # `open` has stopped at this name, and has reported it
