"""Silence, capture or log what native libraries print. Importing this changes nothing."""

from __future__ import annotations

import logging
import os
from functools import partial

from . import _captures, _install, _layers, _native, _rules
from ._blocks import Block, Context
from ._messages import Message, NativeWarning
from ._native import RuleError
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


def available() -> bool:
    """Whether filtering works in this process. If not, blocks and `install` do nothing."""
    return _native.is_available()


def silence(
    *,
    library: Strings | None = None,
    match: Patterns | None = None,
    presets: Strings | None = None,
    via: Strings | None = None,
    except_level: Level | None = None,
    threads: Threads = "all",
) -> Block[None]:
    """A block that drops lines. Use it in `with`, as a decorator, or by `start()` and `stop()`.

    It takes the lines that `library` (a glob over the file that printed), `via` (a glob over any
    library on the stack) and `match` (a regex) all hold for, and those that `presets` drop. With
    none of these it takes all that native code prints, and nothing that Python prints. Lines that
    are marked with `except_level` or a more severe level stay.
    """
    rules = _rules.for_block("silence", library, via, match, presets, except_level, threads)
    return Block(partial(_layers.Layer, rules))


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
    return Block(partial(_layers.Mute, _rules.for_mute(library, via, except_level, threads)))


def capture(
    *,
    library: Strings | None = None,
    match: Patterns | None = None,
    presets: Strings | None = None,
    via: Strings | None = None,
    except_level: Level | None = None,
    threads: Threads = "all",
) -> Block[list[Message]]:
    """Like `silence`, but gives a list of the messages, which is complete when the block ends."""
    rules = _rules.for_block("capture", library, via, match, presets, except_level, threads)
    return Block(partial(_captures.Capture, rules))


def as_warnings(
    *,
    library: Strings | None = None,
    match: Patterns | None = None,
    presets: Strings | None = None,
    via: Strings | None = None,
    except_level: Level | None = None,
    threads: Threads = "all",
) -> Block[list[Message]]:
    """Like `capture`, and as the block ends each message becomes a NativeWarning in the caller."""
    rules = _rules.for_block("as_warnings", library, via, match, presets, except_level, threads)
    return Block(partial(_captures.Warnings, rules))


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
    is_logged = logger is not None
    rules = _rules.for_install(library, via, drop, presets, except_level, config, is_logged)
    _install.install(rules, logger)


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
