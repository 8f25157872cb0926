"""Silence, capture or log what native libraries print. Importing this changes nothing."""

from __future__ import annotations

import logging
import os
from contextlib import AbstractContextManager

from . import _blocks, _install, _layers, _rules
from ._messages import Message
from ._native import RuleError
from ._rules import Strings

__all__ = ["Message", "RuleError", "capture", "context", "flush", "install", "silence", "uninstall"]


def install(
    *,
    presets: Strings | None = None,
    drop: Strings | None = None,
    config: str | os.PathLike[str] | None = None,
    logger: logging.Logger | None = None,
) -> None:
    """Applies presets, regexes to drop and a rule file until `uninstall` or the next `install`.

    Workers that multiprocessing starts from then on have them too. With a logger, what native code
    prints and the rules would drop becomes LogRecords, and Python's own output is left alone.
    """
    _install.install(_rules.for_install(presets, drop, config), logger)


def uninstall() -> None:
    """Takes away what `install` applied. Its logger has every record when this returns."""
    _install.uninstall()


def flush() -> None:
    """Returns when all that was printed so far has reached its logger or capture."""
    _layers.flush()


def silence(
    *, library: Strings | None = None, match: Strings | None = None, presets: Strings | None = None
) -> _blocks.Silence:
    """A `with` block or decorator that drops lines, in every thread of the process.

    It takes the lines that both `library` (a glob over file names) and `match` (a regex) hold for,
    and those that `presets` drop. With no argument it takes all that native code prints, and
    nothing that Python prints.
    """
    return _blocks.Silence(_rules.for_block("silence", library, match, presets))


def capture(
    *, library: Strings | None = None, match: Strings | None = None, presets: Strings | None = None
) -> AbstractContextManager[list[Message], None]:
    """Like `silence`, but `with` gives a list of the messages, complete when the block ends."""
    return _blocks.Capture(_rules.for_block("capture", library, match, presets))


def context(**values: object) -> AbstractContextManager[None]:
    """Labels what the calling thread prints: in Message.fields, in JSON, and on LogRecords."""
    return _blocks.context({name: str(value) for name, value in values.items()})
