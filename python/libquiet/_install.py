"""Installing, in this process and in the workers that multiprocessing starts from it."""

from __future__ import annotations

import logging
from typing import Any

from . import _layers, _receivers, _rules

_current: tuple[list[_rules.Rule], str | None] | None = None  # the rules, and the logger's name


class _Inheritance:
    """Sits among the settings that multiprocessing hands to each new process. A spawned worker
    unpickles them before its target, and that installs what the parent has installed."""

    def __reduce__(self) -> tuple[Any, ...]:
        return (_Inheritance, ()) if _current is None else (_install_in_worker, _current)


_INHERITANCE = _Inheritance()


def _install_in_worker(rules: list[_rules.Rule], logger_name: str | None) -> _Inheritance:
    logger = None if logger_name is None else logging.getLogger(logger_name)
    # Such a worker starts with no handlers, and logging's last resort would print the noise.
    install(rules, logger, needs_handler=True)
    return _INHERITANCE


def _flush_when_worker_ends(_: object) -> None:
    """A forked worker ends with os._exit, which runs no atexit function."""
    from multiprocessing import util

    util.Finalize(None, _layers.flush, exitpriority=0)


def _pass_on_to_workers() -> None:
    from multiprocessing import current_process, util

    settings = vars(current_process())["_config"]
    if "libquiet" not in settings:
        settings["libquiet"] = _INHERITANCE
        util.register_after_fork(_INHERITANCE, _flush_when_worker_ends)


def install(
    rules: list[_rules.Rule], logger: logging.Logger | None, needs_handler: bool = False
) -> None:
    global _current
    if logger is None:
        layer = _layers.Layer(rules)
    elif not isinstance(logger, logging.Logger):
        raise TypeError(f"logger takes what logging.getLogger returns, not {logger!r}")
    else:
        # Otherwise a handler's output, in whichever thread, would match and be logged again.
        native = [_rules.native_only(rule) for rule in rules]
        layer = _layers.Layer(native, _receivers.Log(logger, needs_handler))
    current = (rules, None if logger is None else logger.name)
    _layers.install(layer)
    _current = current
    _pass_on_to_workers()


def uninstall() -> None:
    global _current
    _layers.install(None)
    _current = None
