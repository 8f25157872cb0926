"""What a rule took, as Python sees it."""

from __future__ import annotations

import json
import logging
from dataclasses import dataclass

_BUILT_IN = {"time", "level", "rule", "stream", "program", "pid", "tid", "library", "message"}
_LOGGING_LEVELS = {
    "error": logging.ERROR,
    "warn": logging.WARNING,
    "info": logging.INFO,
    "debug": logging.DEBUG,
    "trace": 5,
}


@dataclass
class Message:
    """One line, or one block of lines, that a rule took."""

    __module__ = "libquiet"
    __slots__ = ("fields", "level", "library", "rule", "stream", "text")

    text: str
    """Without colours and the last newline."""
    library: str
    """The file name of the code that printed it."""
    stream: str
    """"stdout" or "stderr"."""
    level: str
    """"error", "warn", "info", "debug" or "trace"."""
    rule: str
    fields: dict[str, str]
    """The pattern's named groups, and the printing thread's context."""


def _message(record: dict[str, str]) -> Message:
    has_fields = len(record) > len(_BUILT_IN)
    fields = {key: record[key] for key in record if key not in _BUILT_IN} if has_fields else {}
    text, library, stream = record["message"], record["library"], record["stream"]
    return Message(text, library, stream, record["level"], record["rule"], fields)


def parse_all(records: list[bytes]) -> list[Message]:
    """Reads "json" records. One call of the parser costs half as much as one for each."""
    return [_message(record) for record in json.loads(b"[%b]" % b",".join(records))]


def parse(record: bytes) -> Message:
    return parse_all([record])[0]


def thread_of(record: bytes) -> int:
    # Inside a string, the quotes would be escaped.
    return int(record.partition(b'"tid":')[2].partition(b",")[0])


def log(logger: logging.Logger, message: Message) -> None:
    level = _LOGGING_LEVELS[message.level]
    if not logger.isEnabledFor(level):
        return
    record = logger.makeRecord(logger.name, level, message.library, 0, message.text, (), None)
    known = {"library": message.library, "rule": message.rule, "stream": message.stream}
    for name, value in {**message.fields, **known}.items():
        if not hasattr(record, name):
            setattr(record, name, value)
    logger.handle(record)
