"""What a rule took, as Python sees it."""

from __future__ import annotations

import contextlib
import json
import os
from dataclasses import dataclass
from itertools import repeat, starmap
from typing import Any

# A message's attributes beside its text. Its fields are pairs until someone asks for their dict.
_DEFAULT_HEADER = {"library": "", "stream": "stderr", "level": "warn", "rule": "", "fields": ()}


@dataclass
class Message:
    """One line, or one block of lines, that a rule took."""

    __module__ = "libquiet"
    # Messages in a row share a header. A slot for each attribute would slow a large capture down.
    __slots__ = ("_header", "text")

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


def _header_property(name: str) -> property:
    def get(message: Any) -> Any:
        if isinstance(message._header[name], tuple):
            replace(message, dict(message._header[name]))
        return message._header[name]

    def replace(message: Any, value: Any) -> None:
        message._header = {**getattr(message, "_header", _DEFAULT_HEADER), name: value}

    return property(get, replace)


for _name in _DEFAULT_HEADER:
    setattr(Message, _name, _header_property(_name))


class NativeWarning(UserWarning):
    """A message that native code printed inside `as_warnings`."""

    __module__ = "libquiet"


class Parser:
    """Reads the results of quiet_read for one layer."""

    def __init__(self) -> None:
        # The library sends a header first, but an interrupt can make the caller lose that result.
        self._header: dict[str, Any] = _DEFAULT_HEADER

    def parse(self, records: str) -> list[Message]:
        first, *runs = records.split("\r[")
        messages = self._messages(first)
        for run in runs:
            header, _, lines = run.partition("\n")
            library, stream, level, rule, *fields = json.loads(f"[{header}")
            pairs = tuple(zip(fields[::2], fields[1::2]))
            values: list[Any] = [library, stream, level or "warn", rule, pairs]
            self._header = dict(zip(_DEFAULT_HEADER, values))
            messages += self._messages(lines)
        return messages

    def _messages(self, lines: str) -> list[Message]:
        texts = lines.split("\n")[:-1]
        if "\r" in lines:
            texts = [text.replace("\r ", "\n") for text in texts]
        # Calling Message() would cost more than all else, and most callers want only the texts.
        messages: list[Any] = list(starmap(object.__new__, repeat((Message,), len(texts))))
        for message, text in zip(messages, texts):
            message._header = self._header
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
