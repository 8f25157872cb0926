"""The rules in force: the open blocks, the latest first, and then what is installed."""

from __future__ import annotations

import atexit
import contextlib
import functools
import os
import sys
import threading

from . import _native, _reader, _receivers, _rules
from ._receivers import Capture, Receiver


class Layer:
    """The rules of one block or one install, and who gets what they drop."""

    def __init__(self, rules: list[_rules.Rule], receiver: Receiver | None = None) -> None:
        self.receiver = receiver
        self.sees_python = any("except_library" not in rule for rule in rules)
        if receiver is not None:
            rules = [_rules.sent_to_python(rule, receiver.tag) for rule in rules]
        self.entries = [_rules.entry(rule) for rule in rules]


_lock = threading.RLock()
_blocks: list[tuple[Layer, int]] = []  # each with the thread that opened it
_installed: Layer | None = None
_applied: list[Layer] = []  # those that the library may have


def _wanted() -> list[Layer]:
    return [layer for layer, _ in _blocks] + ([] if _installed is None else [_installed])


def _set_applied(layers: list[Layer]) -> None:
    global _applied
    _applied = layers
    _reader.set_receivers([layer.receiver for layer in layers if layer.receiver])


def _flush_python(layers: list[Layer]) -> None:
    """Text is judged by the rules under which it was printed."""
    if any(layer.sees_python for layer in layers):
        for stream in (sys.__stdout__, sys.__stderr__):
            # The application will meet a broken stream itself.
            with contextlib.suppress(OSError, ValueError, RuntimeError):
                if stream is not None:
                    stream.flush()


def _apply() -> None:
    _register_handlers()
    layers = None
    # A signal handler, or a generator that is collected, may end a block in the middle of this.
    while layers != _wanted():
        layers = _wanted()
        _set_applied(layers + [layer for layer in _applied if layer not in layers])
        if layers:
            _native.start(_rules.document(entry for layer in layers for entry in layer.entries))
        else:
            _native.stop()
        _reader.collect()
        _set_applied(layers)


def open_block(layer: Layer) -> None:
    with _lock:
        _flush_python([layer, *_applied])
        block = (layer, threading.get_ident())
        try:
            _blocks.insert(0, block)
            _apply()
        except BaseException:
            _blocks.remove(block)
            _apply()
            raise


def close_block(layer: Layer) -> None:
    with _lock:
        # A decorated function may be running in several threads. After a fork it may be in none.
        opened = [block for block in _blocks if block[0] is layer]
        if not opened:
            return
        own = (layer, threading.get_ident())
        _blocks.remove(own if own in opened else opened[0])
        try:
            _flush_python(_applied)
        finally:
            _apply()


def install(layer: Layer | None) -> None:
    global _installed
    with _lock:
        previous = _installed
        if layer is previous:
            return
        _flush_python(_applied if layer is None else [layer, *_applied])
        try:
            _installed = layer
            _apply()
        except BaseException:
            _installed = previous
            _apply()
            raise
    _receivers.run_handlers()


def _collect_everything() -> None:
    if _applied:
        _flush_python(_applied)
        _native.flush()
        _reader.collect()


def flush() -> None:
    with _lock:
        _collect_everything()
        for layer in _applied:
            if isinstance(layer.receiver, Capture):
                layer.receiver.complete()
    _receivers.run_handlers()


def _after_fork_in_child() -> None:
    """Other threads' blocks would never end here, and captured text would reach nobody."""
    _reader.after_fork()
    own = threading.get_ident()
    _blocks[:] = [block for block in _blocks if block[1] == own and block[0].receiver is None]
    try:
        if _wanted() != _applied:
            _apply()
        else:
            _set_applied(_applied)
    finally:
        _lock.release()


def _at_exit() -> None:
    with _lock:
        _collect_everything()
        _reader.close()
    _receivers.run_handlers()


@functools.cache
def _register_handlers() -> None:
    # Ours run ahead of logging's own, which were registered when it was imported.
    atexit.register(_at_exit)
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_after_fork_in_child
    )
    os.register_at_fork(
        before=_receivers.pause_handlers, after_in_parent=_receivers.resume_handlers
    )
