"""Arguments in, the text of a rule file out."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple, Union

from . import _native

Strings = Union[str, Iterable[str]]
Pattern = Union[str, re.Pattern[str], re.Pattern[bytes]]
Patterns = Union[Pattern, Iterable[Pattern]]
Level = Literal["error", "warn", "info", "debug", "trace"]
Threads = Literal["all", "current"]
Rule = dict[str, Union[str, bool, list[str]]]

_REGEX_FLAGS = {re.IGNORECASE: "i", re.MULTILINE: "m", re.DOTALL: "s", re.VERBOSE: "x"}
_MAX_FILE_BYTES = 1024 * 1024


class Rules(NamedTuple):
    text: str
    flags: int  # of quiet_push
    sees_python: bool  # a rule may take what Python prints
    may_use_via: bool  # a rule has that key, or includes rules that may have it
    relies_on_via: bool  # the arguments have put it there


def _listed(strings: Strings | None) -> list[str]:
    if strings is None:
        return []
    is_many = isinstance(strings, Iterable) and not isinstance(strings, str)
    listed = list(strings) if is_many else [strings]
    if not all(isinstance(each, str) for each in listed):
        raise TypeError(f"expected a string or a list of strings, not {strings!r}")
    return listed  # type: ignore[return-value]


def _regex(pattern: Pattern) -> str:
    if not isinstance(pattern, re.Pattern):
        return pattern
    text = pattern.pattern
    text = text if isinstance(text, str) else text.decode("utf-8", "surrogateescape")
    flags = "".join(letter for flag, letter in _REGEX_FLAGS.items() if pattern.flags & flag)
    return f"(?{flags}){text}" if flags else text


def _regexes(patterns: Patterns) -> list[str]:
    if isinstance(patterns, (str, bytes)) or not isinstance(patterns, Iterable):
        patterns = [patterns]
    return _listed([_regex(pattern) for pattern in patterns])


def presets(names: Strings | None) -> list[Rule]:
    return [{"include": f"@{name}"} for name in _listed(names)]


def file(config: str | os.PathLike[str]) -> Rule:
    """The text is read here, so that workers get the rules that their parent has."""
    path = Path(os.path.expanduser(os.fsdecode(config)))
    try:
        path = path.absolute()
        if not stat.S_ISREG(path.stat().st_mode):
            raise _native.RuleError(f"{path}: not a regular file; name a rule file")
        with path.open("rb") as file:
            text = file.read(_MAX_FILE_BYTES + 1)
    except OSError as error:
        raise _native.RuleError(f"{path}: cannot read the rule file: {error.strerror}") from error
    if len(text) > _MAX_FILE_BYTES:
        raise _native.RuleError(f"{path}: larger than 1 MiB; is it a rule file? If so, split it")
    if b"\0" in text:
        raise _native.RuleError(f"{path}: binary, or UTF-16; save the rule file as UTF-8")
    return {"include": str(path), "text": text.decode("utf-8", "surrogateescape")}


def _native_only(rule: Rule) -> Rule:
    return rule if "via" in rule else {**rule, "except_library": _native.interpreter_objects()}


def without_handlers_output(rule: Rule) -> Rule:
    """What a logging handler prints, in whichever thread, must not match and be logged again.

    For a preset, `via` leaves that out and still takes a library's callback, unless every stack has
    greenlet's library on it."""
    is_preset = "include" in rule and "text" not in rule
    if is_preset and not _native.has_green_threads():
        return {**rule, "via": "*"}
    return _native_only(rule)


def drops(
    name: str, library: Strings | None, via: Strings | None, match: Patterns | None, or_all: bool
) -> list[Rule]:
    """One rule for each combination of the values. `or_all` says whether no values at all stand for
    all native output, or for nothing."""
    if library is None and via is None and match is None:
        library = "*" if or_all else []
    rules: list[Rule] = [{"name": name, "action": "drop"}]
    if via is not None:
        rules = [{**rule, "via": glob} for glob in _listed(via) for rule in rules]
    if library is not None:
        # Python's frames have a library's further out, in a callback and under ctypes.
        globs = _listed(library)
        rules = [_native_only({**rule, "library": glob}) for glob in globs for rule in rules]
    if match is not None:
        rules = [{**rule, "match": regex} for regex in _regexes(match) for rule in rules]
    return rules


def mutes(library: Strings | None, via: Strings | None) -> list[Rule]:
    values = ["*"] if library is None and via is None else _listed(library)
    # As on the command line, "via:GLOB" may stand among the libraries, and a path for its file.
    vias = _listed(via) + [value[len("via:") :] for value in values if value.startswith("via:")]
    libraries = [os.path.basename(value) for value in values if not value.startswith("via:")]
    rules = drops("mute", libraries, None, None, False)
    rules += drops("mute", None, map(os.path.basename, vias), None, False)
    return [{**rule, "replay": True} for rule in rules]


def _value(value: str | bool | list[str]) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    escaped = value.replace("\\", r"\\").replace('"', r"\"")
    return '"' + escaped.replace("\n", r"\n").replace("\r", r"\r") + '"'


def compose(rules: list[Rule], except_level: Level | None, flags: int) -> Rules:
    if except_level is not None:
        level = str(except_level).lower().replace("warning", "warn")
        rules = [{**rule, "except_level": level} for rule in rules]
    entries = [" ".join([f"{key} = {_value(rule[key])};" for key in rule]) for rule in rules]
    # Notebooks and test runners point stdout at files of their own. Children never get this text.
    text = (
        'scope = "all";\nrules = (\n' + ",\n".join([f"{{{each}}}" for each in entries]) + "\n);\n"
    )
    sees_python = any("except_library" not in rule for rule in rules)
    keys = {key for rule in rules for key in rule}
    return Rules(text, flags, sees_python, "via" in keys or "include" in keys, "via" in keys)


def thread_flags(threads: Threads) -> int:
    if threads not in ("all", "current"):
        raise ValueError(f'threads takes "all" or "current", not {threads!r}')
    return _native.THIS_THREAD if threads == "current" else 0
