"""The calls of quiet.h. The library is opened at the first of them."""

from __future__ import annotations

import ctypes
import functools
import os
import re


class RuleError(ValueError):
    """A mistake in a pattern, a preset's name or a rule file. No rule has changed."""

    __module__ = "libquiet"


@functools.cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "libquiet.so"))
    library.quiet_error.restype = ctypes.c_char_p
    library.quiet_next.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_int]
    return library


@functools.cache
def _library_keeping_the_gil() -> ctypes.PyDLL:
    """For calls that never wait. Winning the GIL back from a busy thread takes 5 ms each time."""
    library = ctypes.PyDLL(_library()._name)
    library.quiet_next.restype = ctypes.c_ssize_t
    library.quiet_queued.restype = ctypes.c_size_t
    return library


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _error() -> str:
    # A line of the composed text would mean nothing to the user; one of a rule file stays.
    why = _library().quiet_error().decode("utf-8", "replace")
    return re.sub(r"^quiet: (text(:\d+)?: )?", "", why)


def start(rules: str) -> None:
    if "\0" in rules:
        raise RuleError(r"a rule holds a NUL character; in a regex, write \x00 in a raw string")
    if _library().quiet_start(_encode(rules)) != 0:
        raise RuleError(_error())


def stop() -> None:
    _library().quiet_stop()


def flush() -> None:
    _library().quiet_flush()


def set_value(name: str, value: str | None) -> None:
    encoded = None if value is None else _encode(value.replace("\0", "\ufffd"))
    if _library_keeping_the_gil().quiet_set(_encode(name), encoded) != 0:
        raise ValueError(f"{name}: {_error()}")


def wait_for_message(timeout_ms: int) -> None:
    _library().quiet_next(None, 0, timeout_ms)


def queued_bytes() -> int:
    return int(_library_keeping_the_gil().quiet_queued())


def take_messages() -> list[bytes]:
    """What is queued for "host" now. A thread that prints without end cannot prolong this."""
    take, left = _library_keeping_the_gil().quiet_next, queued_bytes()
    buffer, size = ctypes.create_string_buffer(left), ctypes.c_size_t(left)
    view, messages = memoryview(buffer), []
    while left > 0 and 0 < (length := take(buffer, size, 0)) <= len(buffer):
        messages.append(view[:length].tobytes())
        left -= length
    return messages


def _object_that_defines(name: str) -> str:
    process = ctypes.CDLL(None)
    info = (ctypes.c_char_p * 4)()  # a Dl_info, which starts with the file's name
    process.dladdr(process[name], info)
    return os.path.basename(os.fsdecode(info[0] or b""))


@functools.cache
def interpreter_objects() -> list[str]:
    """Globs for what {library} can be when Python itself prints."""
    program = os.path.basename(os.path.realpath("/proc/self/exe"))
    # A preloaded library may stand between the interpreter and libc's write.
    names = {program, _object_that_defines("Py_IsInitialized"), _object_that_defines("write")}
    # The prompts of input() and pdb come through a line editor.
    return [*sorted(names - {""}), "libreadline*", "libedit*"]
