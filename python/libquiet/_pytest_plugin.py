"""The pytest plugin. It opens the library only for a test that asks for it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import pytest

from . import _captures, _messages, capture, flush
from ._messages import Message

_HELP = "turn what native code prints in a test into libquiet.NativeWarning"


class NativeOutput:
    """The value of the fixture `native_output`."""

    def __init__(self, messages: list[Message]) -> None:
        self._messages = messages

    def read(self) -> list[Message]:
        """The messages that native code has printed since the last call."""
        flush()
        taken = self._messages[:]
        del self._messages[: len(taken)]
        return taken


@pytest.fixture
def native_output() -> Iterator[NativeOutput]:
    """Captures what native code prints. `read()` returns the messages since its last call."""
    with capture() as messages:
        yield NativeOutput(messages)
    # As with capfd, what the test has not read is left for its report.
    for message in messages:
        _messages.write_back(message)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("libquiet").addoption("--native-warnings", action="store_true", help=_HELP)
    parser.addini("native_warnings", _HELP, type="bool", default=False)


def _run_with_warnings(item: pytest.Item, run: Callable[[], None]) -> None:
    """Like as_warnings, but the warnings point at the test, and `native_output` reads first."""
    __tracebackhide__ = True
    fixture = getattr(item, "funcargs", {}).get("native_output")
    block, error = capture(), None
    output = fixture if isinstance(fixture, NativeOutput) else NativeOutput(block.start())
    try:
        run()
    except BaseException as raised:
        error = raised
        raise
    finally:
        block.stop()
        file, line, _ = item.reportinfo()
        module = {"__name__": getattr(getattr(item, "module", None), "__name__", item.name)}
        _captures.warn(output.read(), str(file), (line or 0) + 1, module, error)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Iterator[None]:
    # The warnings must come from inside the call: not every pluggy lets a wrapper fail a test.
    with pytest.MonkeyPatch.context() as patch:
        if item.config.getoption("native_warnings") or item.config.getini("native_warnings"):
            patch.setattr(item, "runtest", partial(_run_with_warnings, item, item.runtest))
        yield
