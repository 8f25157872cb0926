"""Measures the Python package, beside wurlitzer. Run it through scripts/bench."""

import ctypes
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager

import libquiet
import wurlitzer

ROUNDS = int(os.environ.get("ROUNDS", "11"))
BLOCKS = 200
LINES = 20_000
LINE_BYTES = 90

print_lines = ctypes.CDLL("./vendor.so").print_lines


def require_all(count: int, lines: int) -> None:
    if count != lines:
        sys.exit(f"{count} of {lines} lines were captured")


def with_libquiet(lines: int) -> None:
    with libquiet.capture() as messages:
        print_lines(lines, LINE_BYTES)
    require_all(len([message.text for message in messages]), lines)


def with_wurlitzer(lines: int) -> None:
    with wurlitzer.pipes() as (out, _):
        print_lines(lines, LINE_BYTES)
    require_all(len(out.read().splitlines()), lines)


def milliseconds(job: Callable[[], None]) -> float:
    start = time.perf_counter()
    job()
    return (time.perf_counter() - start) * 1000


def time_empty_block(name: str, make: Callable[[], AbstractContextManager[object]]) -> None:
    def enter_and_leave() -> None:
        with make():
            pass

    median = statistics.median(milliseconds(enter_and_leave) for _ in range(BLOCKS))
    print(f"| {name} | {median:.3f} ms |", flush=True)


def compare_capture(name: str, lines: int) -> None:
    own, other = [], []
    for _ in range(ROUNDS):
        own.append(milliseconds(lambda: with_libquiet(lines)))
        other.append(milliseconds(lambda: with_wurlitzer(lines)))
    first, second = statistics.median(own), statistics.median(other)
    print(f"| {name} | {first:.2f} ms | {second:.2f} ms | {first / second:.2f}× |", flush=True)


def main() -> None:
    print("\n| Python, elapsed time | `capture` | wurlitzer | Ratio |\n|---|---|---|---|")
    compare_capture("A block with one line", 1)
    compare_capture("A block with 100 lines", 100)
    compare_capture(f"A block with {LINES:,} lines", LINES)

    print("\n| Entering and leaving | Elapsed time |\n|---|---|")
    time_empty_block("`silence()`", libquiet.silence)
    time_empty_block("`capture(match=...)`", lambda: libquiet.capture(match=r"^Skipped \d+"))
    time_empty_block("`mute()`", libquiet.mute)
    blocks = [libquiet.silence(match=f"^other {i}$") for i in range(1000)]
    for block in blocks:
        block.start()
    time_empty_block("`silence()`, with 1,000 other blocks open", libquiet.silence)
    for block in blocks:
        block.stop()
    presets = subprocess.check_output([sys.argv[1], "presets"], text=True).splitlines()
    # The JSON presets would send this table's last row to stderr.
    libquiet.install(presets=[line.split()[0] for line in presets if not line.startswith("json")])
    time_empty_block("`silence()`, with every library's preset installed", libquiet.silence)


main()
