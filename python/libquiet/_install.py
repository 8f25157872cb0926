"""Installing, in this process and in the workers that multiprocessing starts from it."""

from __future__ import annotations

import atexit
import contextlib
import functools
import logging
import os
from collections.abc import Callable
from typing import Any

from . import _native
from ._layers import Layer
from ._logs import Log
from ._rules import Rules

# The installed layer, last. Earlier ones are being removed. A list, because appending and popping
# need no lock, which a signal handler or a finaliser could find held.
_installed: list[Layer] = []


def install(rules: Rules, logger: logging.Logger | None, needs_handler: bool = False) -> None:
    layer = Layer(rules) if logger is None else Log(rules, logger, needs_handler)
    try:
        layer.open(is_temporary=False)
        _installed.append(layer)
    except BaseException:
        _remove(layer)
        raise
    for earlier in _installed[:-1]:
        _remove(earlier)
    if _native.is_loaded():
        _register_handlers()
        _pass_on_to_workers()


def _remove(layer: Layer) -> None:
    layer.close(None)
    with contextlib.suppress(ValueError):
        _installed.remove(layer)


def uninstall() -> None:
    for layer in _installed[:]:
        _remove(layer)


def _for_each_log(action: Callable[[Log], None]) -> None:
    for layer in _installed[:]:
        if isinstance(layer, Log):
            action(layer)


def log_waiting_messages() -> None:
    _for_each_log(Log.log_waiting)


def _close_logs() -> None:
    """At exit. Rules without a logger stay, for what libraries print as they are unloaded."""
    _for_each_log(_remove)


@functools.cache
def _register_handlers() -> None:
    # Ours run ahead of logging's own, which were registered when it was imported.
    atexit.register(uninstall if _native.is_subinterpreter() else _close_logs)
    os.register_at_fork(
        before=functools.partial(_for_each_log, Log.before_fork),
        after_in_parent=functools.partial(_for_each_log, Log.after_fork_in_parent),
        after_in_child=functools.partial(_for_each_log, Log.after_fork_in_child),
    )


class _Inheritance:
    """Sits among the settings that multiprocessing hands to each new process. A spawned worker
    unpickles them before its target, and that installs what the parent has installed."""

    def __reduce__(self) -> tuple[Any, ...]:
        for layer in _installed[-1:]:
            logger_name = layer.logger.name if isinstance(layer, Log) else None
            return _install_in_worker, (layer.rules, logger_name)
        return _Inheritance, ()


_INHERITANCE = _Inheritance()


def _install_in_worker(rules: Rules, logger_name: str | None) -> _Inheritance:
    logger = None if logger_name is None else logging.getLogger(logger_name)
    # Such a worker starts with no handlers, and logging's last resort would print the noise.
    install(rules, logger, needs_handler=True)
    return _INHERITANCE


def _close_logs_when_worker_ends(_: object) -> None:
    """A forked worker ends with os._exit, which runs no atexit function."""
    from multiprocessing import util

    util.Finalize(None, _close_logs, exitpriority=0)


def _pass_on_to_workers() -> None:
    from multiprocessing import current_process, parent_process, util

    settings = vars(current_process())["_config"]
    if __name__ not in settings:
        settings[__name__] = _INHERITANCE
        util.register_after_fork(_INHERITANCE, _close_logs_when_worker_ends)
        if parent_process() is not None:  # this is a worker, and the first to install
            _close_logs_when_worker_ends(None)
