"""Arguments in, the text of a rule file out."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import Union

from . import _native

Strings = Union[str, Iterable[str]]
Rule = dict[str, Union[str, list[str]]]

_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n", "\r": r"\r"})
_MOST_FILE_BYTES = 1024 * 1024


def _listed(strings: Strings | None) -> list[str]:
    if strings is None:
        return []
    listed = list(strings) if isinstance(strings, Iterable) else [strings]
    if not all(isinstance(each, str) for each in listed):
        raise TypeError(f"expected a string or a list of strings, not {strings!r}")
    return [strings] if isinstance(strings, str) else listed


def _presets(names: Strings | None) -> list[Rule]:
    return [{"include": f"@{name}"} for name in _listed(names)]


def _file(config: str | os.PathLike[str]) -> Rule:
    """The text is kept, since the rules are loaded again at the edges of every block."""
    path = Path(config).expanduser().absolute()
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise _native.RuleError(f"{path}: not a regular file; name a rule file")
        with path.open("rb") as file:
            text = file.read(_MOST_FILE_BYTES + 1)
    except OSError as error:
        raise _native.RuleError(f"{path}: cannot read the rule file: {error.strerror}") from error
    if len(text) > _MOST_FILE_BYTES:
        raise _native.RuleError(f"{path}: larger than 1 MiB; is it a rule file? If so, split it")
    if b"\0" in text:
        raise _native.RuleError(f"{path}: binary, or UTF-16; save the rule file as UTF-8")
    return {"include": str(path), "text": text.decode("utf-8", "surrogateescape")}


def native_only(rule: Rule) -> Rule:
    return {**rule, "except_library": _native.interpreter_objects()}


def sent_to_python(rule: Rule, tag: int) -> Rule:
    return {**rule, "dropped": f"host:{tag}", "dropped_format": "json", "level": "warn"}


def for_install(
    presets: Strings | None, drop: Strings | None, config: str | os.PathLike[str] | None
) -> list[Rule]:
    """In the order of `quiet run -d -c -p`."""
    drops: list[Rule] = [{"name": "drop", "match": x, "action": "drop"} for x in _listed(drop)]
    files = [] if config is None else [_file(config)]
    return drops + files + _presets(presets)


def for_block(
    name: str, library: Strings | None, match: Strings | None, presets: Strings | None
) -> list[Rule]:
    if library is None and match is None:
        if presets is not None:
            return _presets(presets)
        library = "*"
    rules: list[Rule] = [{"name": name, "action": "drop"}]
    if library is not None:
        # Python's frames have a library's further out, in a callback and under ctypes.
        rules = [native_only({**rules[0], "library": glob}) for glob in _listed(library)]
    if match is not None:
        rules = [{**rule, "match": pattern} for pattern in _listed(match) for rule in rules]
    return rules + _presets(presets)


def _value(value: str | list[str]) -> str:
    if isinstance(value, str):
        return f'"{value.translate(_ESCAPES)}"'
    return f"[{', '.join(map(_value, value))}]"


def entry(rule: Rule) -> str:
    return "{" + " ".join(f"{key} = {_value(value)};" for key, value in rule.items()) + "}"


def document(entries: Iterable[str]) -> str:
    # Notebooks and test runners point stdout at files of their own. Children never get this text.
    return 'scope = "all";\nrules = (\n' + ",\n".join(entries) + "\n);\n"
