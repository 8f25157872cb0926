"""The calls of quiet.h. The library is opened at the first of them."""

from __future__ import annotations

import _thread
import ctypes
import functools
import glob
import os
import re
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

THIS_THREAD, BEHIND, TEMPORARY, COLLECT, OWN_REPLAY = 1, 2, 4, 8, 16

_PATH = os.path.join(os.path.dirname(os.path.abspath(__file__)), "libquiet.so")


class RuleError(ValueError):
    """An error in a pattern, a preset's name or a rule file. No rule has changed."""

    __module__ = "libquiet"


class Request(NamedTuple):
    """The arguments of quiet_push, and the place for its result."""

    text: str
    flags: int
    handle: ctypes.c_int


class _NoLibrary:
    """Stands in for the library on systems where it cannot run. Every call returns 0."""

    def __getattr__(self, name: str) -> Callable[..., int]:
        return lambda *arguments: 0


@functools.cache
def _library(keeps_gil: bool = False) -> Any:
    """Calls that never wait keep the GIL, since winning it back from a busy thread takes 5 ms."""
    try:
        library = ctypes.PyDLL(_PATH) if keeps_gil else ctypes.CDLL(_PATH)
    except OSError:
        return _NoLibrary()
    # For `stopper` only: with `argtypes`, a call fails near the recursion limit.
    library.pop_as_callback = library["quiet_pop"]  # type: ignore[attr-defined]
    library.pop_as_callback.argtypes = [ctypes.c_int, ctypes.py_object]
    library.quiet_read.restype = library.quiet_wait.restype = ctypes.c_ssize_t
    for call in (library.quiet_error, library.quiet_stack, library.quiet_filter):
        call.restype = ctypes.c_char_p
    return library


def is_loaded() -> bool:
    return _library.cache_info().currsize > 0 and not isinstance(_library(), _NoLibrary)


def available() -> bool:
    """Whether filtering works in this process. If not, blocks and `install` do nothing."""
    probe = ctypes.c_int()
    _push(Request("", COLLECT | TEMPORARY, probe))
    # Under QUIET_OFF the push succeeds, but leaves no layer.
    has_layer = probe.value > 0 and wait(probe, 0) == 0
    stop(probe)
    return has_layer


def has_green_threads() -> bool:
    """Under gevent or eventlet, a thread that waits in native code stops all the others."""
    return _thread.start_new_thread.__module__ != "_thread"


def is_subinterpreter() -> bool:
    call = ctypes.PYFUNCTYPE(ctypes.c_void_p)
    own, main = (call((f"PyInterpreterState_{each}", ctypes.pythonapi)) for each in ("Get", "Main"))
    return bool(own() != main())


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _error() -> str:
    # A line of the composed text would mean nothing to the user; one of a rule file stays.
    why = _library().quiet_error().decode("utf-8", "replace")
    return re.sub(r"^quiet: (text(:\d+)?: )?", "", why)


def _push(request: Request) -> None:
    # `handle.value = push(...)` would lose the handle to a KeyboardInterrupt that is raised as the
    # call returns. With `map`, no bytecode runs between the call and the assignment.
    pushing = map(_library().quiet_push, [_encode(request.text)], [request.flags])
    next(map(setattr, [request.handle], ["value"], pushing))


def start(request: Request) -> None:
    if "\0" in request.text:
        raise RuleError(r"a rule holds a NUL character; in a regex, write \x00 in a raw string")
    _push(request)
    if request.handle.value < 0:
        why = _error()
        if available():
            raise RuleError(why)
        # The rules are not at fault, and the application can go on without them.
        warnings.warn(f"libquiet filters nothing: {why}", RuntimeWarning, stacklevel=1)


def stopper(handle: ctypes.c_int) -> Callable[[object], object]:
    """A weak reference's callback that pops the layer. It runs no bytecode, so no signal handler
    can interrupt it. The library ignores the further argument."""
    return functools.partial(_library().pop_as_callback, handle)


def stop(handle: ctypes.c_int) -> None:
    _library().quiet_pop(handle)


def flush() -> None:
    _library().quiet_flush()


def set_value(name: str, value: str | None) -> None:
    encoded = None if value is None else _encode(value.replace("\0", "\ufffd"))
    if "\0" in name:
        raise ValueError(f"{name!r}: not a name; use ASCII letters, digits and _")
    if _library(True).quiet_set(_encode(name), encoded) != 0:
        raise ValueError(f"{name}: {_error()}")


def wait(handle: ctypes.c_int, timeout_ms: int) -> int:
    """The bytes that the layer has collected, or -1 once it is popped and has been read."""
    return int(_library(timeout_ms == 0).quiet_wait(handle, timeout_ms))


def queued_bytes() -> int:
    """The bytes that all layers together have collected."""
    return wait(ctypes.c_int(0), 0)


def read(handle: ctypes.c_int, size: int) -> str:
    """Takes as many of the layer's messages as fit in `size` bytes, and at least one."""
    while True:
        buffer = bytearray(size + 1)  # a ctypes array would need a new class for each size
        address = ctypes.byref(ctypes.c_char.from_buffer(buffer))
        length = _library(True).quiet_read(handle, address, ctypes.c_size_t(size))
        if length <= size:
            return str(memoryview(buffer)[:length], "utf-8", "replace")
        size = length


def stack() -> list[bytes]:
    """The file names of the code on this thread's stack, from the innermost outward."""
    names: bytes = _library(True).quiet_stack()
    return names.split(b"/")


def filter_text(descriptor: int, stack: list[bytes], text: bytes) -> bytes | None:
    """What the rules leave of the text, or None if no rule's `via` holds for the stack."""
    kept: bytes | None = _library().quiet_filter(descriptor, b"/".join(stack), text)
    return kept


def _object_that_defines(name: str) -> str:
    process = ctypes.CDLL(None)
    info = (ctypes.c_char_p * 4)()  # a Dl_info, which starts with the file's name
    process.dladdr(process[name], info)
    return os.path.basename(os.fsdecode(info[0] or b""))


@functools.cache
def interpreter_objects() -> list[str]:
    """Globs for what {library} can be when Python itself prints."""
    if not os.path.exists(_PATH):
        return []
    program = os.path.basename(os.path.realpath("/proc/self/exe"))
    # A preloaded library may stand between the interpreter and libc's write. Without one, the name
    # changes as libquiet attaches, and equal blocks must have equal rules.
    names = {program, _object_that_defines("Py_IsInitialized"), _object_that_defines("write")}
    names -= {"", "libc.so.6", "libquiet.so"}
    globs = [glob.escape(name).replace("\\", "\\\\") for name in sorted(names)]
    # The prompts of input() and pdb come through a line editor.
    return [*globs, "libreadline*", "libedit*"]
