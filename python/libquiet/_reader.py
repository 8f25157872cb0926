"""Reads the destination "host", and hands each message to its receiver.

A thread does so in the background, lest the queue fill up. Whoever needs everything so far reads
as well. Nothing is taken sooner than it has to be: if the process crashes, what is still queued
goes to its stream, and what Python holds is gone.
"""

from __future__ import annotations

import contextlib
import threading
import time

from . import _messages, _native, _receivers
from ._receivers import Log, Receiver

_IDLE_MS = 250
_LAST_WORDS_SECONDS = 0.0002  # for the abort that follows a message
_CAPTURE_POLL_SECONDS = 0.01
_CAPTURE_LEAVES_BYTES = 1024 * 1024

_collecting = threading.RLock()  # over the next three, and taking from the queue
_current: list[Receiver] = []
_thread: threading.Thread | None = None
_strays: list[bytes] = []  # sent to "host" by the user's own rules


def collect() -> None:
    with _collecting:
        receivers = _current
        by_tag = {b"%d" % each.tag: each for each in receivers}
        for message in _native.take_messages() if receivers or _thread else []:
            tag, _, record = message.partition(b" ")
            if not (tag.isdigit() and record.startswith(b'{"time":')):
                _strays.append(message)
            elif tag in by_tag:
                by_tag[tag].receive(record, receivers)
            else:
                _receivers.write_back(_messages.parse(record))


def _wait_for_work() -> bool:
    if any(isinstance(each, Log) for each in _current):
        _native.wait_for_message(_IDLE_MS)
        time.sleep(_LAST_WORDS_SECONDS)
        return True
    if _native.queued_bytes() > _CAPTURE_LEAVES_BYTES and _current:
        return True
    time.sleep(_CAPTURE_POLL_SECONDS)
    return False


def _run() -> None:
    global _thread
    while True:
        if _wait_for_work():
            collect()
        _receivers.run_handlers()
        with _collecting:
            if not _current:
                collect()  # what other threads were printing just as the rules went
                _thread = None
                return


def set_receivers(receivers: list[Receiver]) -> None:
    global _current, _thread
    with _collecting:
        _current = receivers
        if receivers and _thread is None:
            # While the interpreter shuts down there are no new threads, and the queue must do.
            with contextlib.suppress(RuntimeError):
                thread = threading.Thread(target=_run, name="libquiet", daemon=True)
                thread.start()
                _thread = thread


def close() -> None:
    """At exit. The thread may be ended at any moment, so it must take no more."""
    global _thread
    with _collecting:
        set_receivers([])
        _thread = None
        _receivers.write_all(2, b"".join(_strays))
        _strays.clear()


def after_fork() -> None:
    global _collecting, _thread
    _collecting, _thread = threading.RLock(), None
    _strays.clear()
    _receivers.after_fork()
