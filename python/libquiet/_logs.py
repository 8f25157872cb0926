"""The layer whose messages go to a logger."""

from __future__ import annotations

import atexit
import contextlib
import functools
import logging
import sys
import threading
import time
import traceback

from . import _captures, _messages, _native
from ._blocks import Block, Context
from ._layers import Layer
from ._messages import Message
from ._rules import Rules

# This label is set while a handler runs. What the handler prints must not become a record in turn.
_IN_HANDLER = "libquiet_in_handler"
_LEVELS = {
    "error": logging.ERROR,
    "warn": logging.WARNING,
    "info": logging.INFO,
    "debug": logging.DEBUG,
    "trace": 5,
}
_WAIT_MS = 10_000
_GREEN_POLL_SECONDS = 0.02
_LAST_WORDS_SECONDS = 0.0002  # leaves a message in the queue for the abort that may follow it
_FLUSH_POLL_SECONDS = 0.0005
_FORK_TIMEOUT_SECONDS = 5
_JOIN_SECONDS = 0.5


def _log(logger: logging.Logger, message: Message) -> None:
    level = _LEVELS[message.level]
    if not logger.isEnabledFor(level):
        return
    record = logger.makeRecord(logger.name, level, message.library, 0, message.text, (), None)
    known = {"library": message.library, "rule": message.rule, "stream": message.stream}
    for name, value in {**message.fields, **known, "fields": message.fields}.items():
        if not hasattr(record, name):
            setattr(record, name, value)
    logger.handle(record)


def _may_hold_a_handlers_lock() -> bool:
    """A signal handler or a finaliser can run in the middle of these modules."""
    stack = traceback.walk_stack(sys._getframe())
    modules = {frame.f_globals.get("__name__") for frame, _ in stack}
    return logging.__name__ in modules or _captures.__name__ in modules


class Log(Layer):
    flags = _native.COLLECT

    def __init__(self, rules: Rules, logger: logging.Logger, needs_handler: bool) -> None:
        super().__init__(rules)
        self.logger, self._needs_handler = logger, needs_handler
        self._lock = threading.RLock()  # keeps records in order; no block needs it
        self._parser = _messages.Parser()
        self._thread: threading.Thread | None = None
        self._batches_begun = self._batches_ended = 0  # by that thread

    def open(self, is_temporary: bool) -> None:
        super().open(is_temporary)
        if self.handle.value > 0:
            self._start_thread()

    def close(self, error: BaseException | None) -> None:
        super().close(error)
        # The thread ends when the queue is empty, and goes on with it if this is interrupted.
        self.log_waiting()
        thread = self._thread
        if thread is not None and thread.is_alive() and thread is not threading.current_thread():
            thread.join(_JOIN_SECONDS)
        if thread is not None and thread.is_alive():
            atexit.register(thread.join)

    def log_waiting(self) -> None:
        """Returns when what is queued now has been logged. Where it can, it leaves that to the
        thread, since here a signal handler's exception would pass for a logging handler's."""
        if self.handle.value <= 0 or sys.is_finalizing():
            return
        thread = self._thread
        has_lock = self._lock._is_owned()  # type: ignore[attr-defined]
        if not thread or not thread.is_alive() or thread is threading.current_thread() or has_lock:
            self._log_batch()
        elif _may_hold_a_handlers_lock():
            return  # the thread logs them once the caller has let go
        elif _native.has_green_threads():
            self._log_batch()
        else:
            goal = self._batches_begun + 1
            while thread.is_alive() and self._batches_ended < goal and self._is_busy():
                time.sleep(_FLUSH_POLL_SECONDS)

    def _is_busy(self) -> bool:
        return _native.wait(self.handle, 0) > 0 or self._batches_ended < self._batches_begun

    def _log_batch(self) -> None:
        """Logs what is queued now. It takes one message at a time, so that a slow handler leaves
        the others in the library, where their size is bounded and a crash does not lose them."""
        is_background = threading.current_thread() is self._thread
        with self._lock, Block(functools.partial(Context, {_IN_HANDLER: "1"})):
            left = _native.wait(self.handle, 0)
            while left > 0 and (record := _native.read(self.handle, 0)):
                left -= len(record)
                try:
                    self._handle(self._parser.parse(record)[0])
                except BaseException as error:
                    if isinstance(error, KeyboardInterrupt) and not is_background:
                        raise
                    with contextlib.suppress(Exception, SystemExit):
                        sys.excepthook(type(error), error, error.__traceback__)

    def _handle(self, message: Message) -> None:
        if _IN_HANDLER in message.fields:
            _messages.write_back(message)
        elif not self._needs_handler or self.logger.hasHandlers():
            _log(self.logger, message)

    def _run(self) -> None:
        while self._thread is threading.current_thread():  # a greenlet survives a fork
            waiting = _native.wait(self.handle, 0 if _native.has_green_threads() else _WAIT_MS)
            if waiting < 0:
                return
            time.sleep(_LAST_WORDS_SECONDS if waiting > 0 else _GREEN_POLL_SECONDS)
            self._batches_begun += 1
            self._log_batch()
            self._batches_ended = self._batches_begun

    def _start_thread(self) -> None:
        try:
            self._thread = threading.Thread(target=self._run, name="libquiet", daemon=True)
            self._thread.start()
        except RuntimeError:  # threads are refused, so records come only with flush() and at exit
            self._thread = None

    def before_fork(self) -> None:
        """The child would never get the locks that a running handler has, such as that of its
        file. The wait is limited, since the handler may be waiting for the thread that forks."""
        self._lock.acquire(timeout=_FORK_TIMEOUT_SECONDS)

    def after_fork_in_parent(self) -> None:
        with contextlib.suppress(RuntimeError):
            self._lock.release()

    def after_fork_in_child(self) -> None:
        self._lock = threading.RLock()
        self._batches_ended = self._batches_begun
        self._start_thread()
