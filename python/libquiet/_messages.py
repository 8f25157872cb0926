"""What a rule took, as Python sees it."""

from __future__ import annotations

import contextlib
import functools
import json
import os
from dataclasses import dataclass


@dataclass
class Message:
    """One line, or one block of lines, that a rule took."""

    __module__ = "libquiet"
    __slots__ = ("fields", "level", "library", "rule", "stream", "text")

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


class NativeWarning(UserWarning):
    """A message that native code printed inside `as_warnings`."""

    __module__ = "libquiet"


@functools.lru_cache(maxsize=256)
def _parse_header(header: str) -> tuple[str, str, str, str, dict[str, str]]:
    library, stream, level, rule, fields = json.loads(header)
    return library, stream, level or "warn", rule, fields


def parse(records: str) -> list[Message]:
    """Reads the result of quiet_read."""
    parts = records.split("\r")
    headers = map(_parse_header, parts[0:-1:2])
    return [
        Message(text, library, stream, level, rule, fields.copy())
        for (library, stream, level, rule, fields), text in zip(headers, parts[1::2])
    ]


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
