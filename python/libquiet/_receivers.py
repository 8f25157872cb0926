"""Who gets what a rule took: a capture's list, or a logger."""

from __future__ import annotations

import contextlib
import itertools
import logging
import os
import sys
import threading
from collections import deque

from . import _messages, _native
from ._messages import Message
from ._rules import Rule

# Set while a handler runs. What the handler prints must not become a record in turn.
_IN_HANDLER = "libquiet_in_handler"
_FORK_PATIENCE_SECONDS = 5
_PARSED_AT_ONCE = 200

_tags = itertools.count(1)


class Receiver:
    def __init__(self) -> None:
        self.tag = next(_tags)

    def receive(self, record: bytes, among: list[Receiver]) -> None:
        raise NotImplementedError


class Capture(Receiver):
    def __init__(self, rules: list[Rule]) -> None:
        super().__init__()
        self.rules = rules
        self.thread = 0
        self.messages: list[Message] = []
        self._records: deque[bytes] = deque()  # parsing at once would not keep up with a flood

    def receive(self, record: bytes, among: list[Receiver]) -> None:
        taker = self if len(among) == 1 else self._best_claim(record, among)
        taker._records.append(record)

    def _best_claim(self, record: bytes, among: list[Receiver]) -> Capture:
        """Of captures that ask for the same, the printing thread's own."""
        thread = _messages.thread_of(record)
        for other in (self, *among):
            if isinstance(other, Capture) and other.thread == thread and other.rules == self.rules:
                return other
        return self

    def complete(self) -> None:
        while self._records:
            count = min(len(self._records), _PARSED_AT_ONCE)
            self.messages += _messages.parse_all([self._records.popleft() for _ in range(count)])


class Log(Receiver):
    def __init__(self, logger: logging.Logger, needs_handler: bool) -> None:
        super().__init__()
        self.logger = logger
        self.needs_handler = needs_handler

    def receive(self, record: bytes, among: list[Receiver]) -> None:
        if not self.needs_handler or self.logger.hasHandlers():
            _unlogged.append((self.logger, record))


_logging = threading.RLock()  # no block needs it, so handlers may open blocks
_unlogged: deque[tuple[logging.Logger, bytes]] = deque()


def write_back(message: Message) -> None:
    write_all(1 if message.stream == "stdout" else 2, f"{message.text}\n".encode())


def write_all(descriptor: int, data: bytes) -> None:
    with contextlib.suppress(OSError):
        while data:
            data = data[os.write(descriptor, data) :]


def _log(logger: logging.Logger, message: Message) -> None:
    try:
        if _IN_HANDLER in message.fields:
            write_back(message)
        else:
            _messages.log(logger, message)
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)


def run_handlers() -> None:
    with _logging:
        if not _unlogged:
            return
        _native.set_value(_IN_HANDLER, "1")
        try:
            for _ in range(len(_unlogged)):
                if _unlogged:  # a handler may have flushed
                    logger, record = _unlogged.popleft()
                    _log(logger, _messages.parse(record))
        finally:
            _native.set_value(_IN_HANDLER, None)


def pause_handlers() -> None:
    """For a fork. The child would never get the locks that a running handler has, such as that of
    its file. The wait is limited, since the handler may be waiting for the thread that forks."""
    _logging.acquire(timeout=_FORK_PATIENCE_SECONDS)


def resume_handlers() -> None:
    with contextlib.suppress(RuntimeError):
        _logging.release()


def after_fork() -> None:
    global _logging
    _logging = threading.RLock()
    _unlogged.clear()
