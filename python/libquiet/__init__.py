"""Silence, capture or log what native libraries print. Importing this changes nothing."""

from __future__ import annotations

import logging
import os
from functools import partial
from typing import TypeVar

from . import _captures, _install, _layers, _native, _rules
from ._blocks import Block, Context
from ._messages import Message, NativeWarning
from ._native import RuleError, available
from ._rules import Level, Patterns, Strings, Threads

__version__ = "0.1.0"
__all__ = [
    "Message",
    "NativeWarning",
    "RuleError",
    "as_warnings",
    "available",
    "capture",
    "context",
    "flush",
    "install",
    "mute",
    "silence",
    "uninstall",
]

_Value = TypeVar("_Value")


class _Selection(Block[_Value]):
    """A block that takes the lines that its arguments select."""

    _layer = _layers.Layer

    def __init__(
        self,
        *,
        library: Strings | None = None,
        match: Patterns | None = None,
        presets: Strings | None = None,
        via: Strings | None = None,
        except_level: Level | None = None,
        threads: Threads = "all",
    ) -> None:
        drops = _rules.drops(type(self).__name__, library, via, match, presets is None)
        flags = _rules.thread_flags(threads)
        rules = _rules.compose(drops + _rules.presets(presets), except_level, flags)
        super().__init__(partial(self._layer, rules))


class silence(_Selection[None]):
    """A block that drops lines. Use it in `with`, as a decorator, or by `start()` and `stop()`.

    It takes the lines that `library` (a glob over the file that printed), `via` (a glob over any
    library on the stack) and `match` (a regex) all hold for, and those that `presets` drop. With
    none of these it takes all that native code prints, and nothing that Python prints. Lines that
    are marked with `except_level` or a more severe level stay.
    """


class capture(_Selection[list[Message]]):
    """Like `silence`, but gives a list of the messages, which is complete when the block ends."""

    _layer = _captures.Capture


class as_warnings(_Selection[list[Message]]):
    """Like `capture`, and as the block ends each message becomes a NativeWarning in the caller."""

    _layer = _captures.Warnings


def mute(
    library: Strings | None = None,
    *,
    via: Strings | None = None,
    except_level: Level | None = "error",
    threads: Threads = "all",
) -> Block[None]:
    """A block that hides what libraries print, except lines that are marked as errors.

    Without `library` and `via` it applies to every library. If an exception leaves the block, the
    latest hidden lines become a note of that exception.
    """
    rules = _rules.compose(_rules.mutes(library, via), except_level, _rules.thread_flags(threads))
    return Block(partial(_layers.Mute, rules))


def context(**values: object) -> Block[None]:
    """Labels what the calling thread prints: in Message.fields, in JSON, and on LogRecords."""
    return Block(partial(Context, {name: str(value) for name, value in values.items()}))


def install(
    *,
    presets: Strings | None = None,
    drop: Patterns | None = None,
    config: str | os.PathLike[str] | None = None,
    logger: logging.Logger | None = None,
    library: Strings | None = None,
    via: Strings | None = None,
    except_level: Level | None = None,
) -> None:
    """Applies rules, behind those of every block, until `uninstall` or the next `install`.

    `config` names a rule file, `drop` is a block's `match`, and the others are as in `silence`.
    With a logger, what native code prints and the rules would drop becomes LogRecords; with only a
    logger, all that it prints. Workers that multiprocessing starts later have the rules too.
    """
    if logger is not None and not isinstance(logger, logging.Logger):
        raise TypeError(f"logger takes what logging.getLogger returns, not {logger!r}")
    takes_all = presets is None and config is None and (logger, except_level) != (None, None)
    # The rules come in the order of `quiet run -d -c -p`.
    rules = _rules.drops("drop", library, via, drop, takes_all)
    rules += [] if config is None else [_rules.file(config)]
    rules += _rules.presets(presets)
    if logger is not None:
        rules = list(map(_rules.without_handlers_output, rules))
    _install.install(_rules.compose(rules, except_level, _native.BEHIND), logger)


def uninstall() -> None:
    """Takes away what `install` applied. Its logger has every record when this returns."""
    _install.uninstall()


def flush() -> None:
    """Returns when all that was printed so far has reached its logger or capture."""
    if _native.is_loaded():
        _layers.flush_python_streams()
        _native.flush()
        _captures.collect_all()
        _install.log_waiting_messages()
