"""What a rule took, as Python sees it."""

from __future__ import annotations

import contextlib
import functools
import json
import os
from dataclasses import dataclass
from typing import Any

_IN_HEADER = ("library", "stream", "level", "rule", "fields")


@dataclass
class Message:
    """One line, or one block of lines, that a rule took."""

    __module__ = "libquiet"
    __slots__ = ("_header", "fields", "level", "library", "rule", "stream", "text")

    text: str
    """Without colours and the last newline."""
    library: str
    """The file name of the code that printed it, or "" if that is unknown."""
    stream: str
    """"stdout" or "stderr"."""
    level: str
    """"error", "warn", "info", "debug" or "trace"."""
    rule: str
    fields: dict[str, str]
    """The pattern's named groups, and the printing thread's context."""

    def __getattr__(self, name: str) -> Any:
        """Fills in an attribute that `parse` has left out."""
        if name not in _IN_HEADER:
            raise AttributeError(f"'Message' object has no attribute {name!r}")
        value = _parse_header(self._header)[name]
        setattr(self, name, dict(value) if name == "fields" else value)
        return getattr(self, name)


class NativeWarning(UserWarning):
    """A message that native code printed inside `as_warnings`."""

    __module__ = "libquiet"


@functools.lru_cache(maxsize=256)
def _parse_header(header: str) -> dict[str, Any]:
    values = dict(zip(_IN_HEADER, json.loads(header)))
    return {**values, "level": values["level"] or "warn"}


def parse(records: str) -> list[Message]:
    """Reads the result of quiet_read. Most callers want only the texts, so the headers wait."""
    parts = records.split("\r")
    messages: list[Any] = list(map(object.__new__, [Message] * (len(parts) // 2)))
    for message, header, text in zip(messages, parts[0::2], parts[1::2]):
        message._header = header
        message.text = text
    return messages


def write_back(message: Message) -> None:
    """Puts the message on the descriptor that it was taken from."""
    data = f"{message.text}\n".encode()
    with contextlib.suppress(OSError):
        while data:
            data = data[os.write(1 if message.stream == "stdout" else 2, data) :]


def add_note(error: BaseException, note: str) -> None:
    """BaseException.add_note came with Python 3.11, and fails on a frozen dataclass."""
    notes = vars(error).setdefault("__notes__", [])
    if isinstance(notes, list):
        notes.append(note)
