"""Runs a program, with or without the shim, for its CPU time or its count of instructions."""

import os
import subprocess
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

BUILD = Path(os.environ["QUIET_BUILD"])
LIBRARY = str(BUILD / "libquiet.so")
QUIET = str(BUILD / "quiet")

WARM_UP_LINES = 110  # after these, a regex that every line meets has its machine code
CALLGRIND = [
    "valgrind",
    "-q",
    "--tool=callgrind",
    "--trace-children=yes",
    "--callgrind-out-file=count.%p",
]


@dataclass(frozen=True)
class Job:
    argv: list[str]  # LINES in these stands for the number of lines
    variables: dict[str, str] = field(default_factory=dict)  # without any, the shim is not loaded
    lines: int = 0  # 0 for a job that is measured as a whole
    starts: int = 1  # how often it is run for one measurement


@dataclass(frozen=True)
class Usage:
    seconds: float
    peak_kilobytes: int


def run_into(job: Job, out: IO[bytes] | None) -> Usage:
    environment = {"PATH": os.environ["PATH"], "LC_ALL": "C"}
    argv = [word.replace("LINES", str(job.lines)) for word in job.argv]
    command = ["./measure", str(job.starts), LIBRARY if job.variables else "", *argv]
    with Path("err").open("wb") as err:
        subprocess.run(command, stdout=out, stderr=err, env=environment | job.variables, check=True)
    seconds, peak = Path("usage").read_text().split()
    return Usage(float(seconds), int(peak))


def run(job: Job) -> Usage:
    """The job's output is left in the files `out` and `err`."""
    with Path("out").open("wb") as out:
        return run_into(job, out)


def count_instructions(job: Job, lines: int, keep_as: str = "") -> int:
    """Those of all its processes. callgrind does not see the kernel's."""
    run(replace(job, argv=CALLGRIND + job.argv, lines=lines, starts=1))
    total = 0
    for profile in Path().glob("count.*"):
        _, found, rest = profile.read_text().rpartition("\ntotals:")
        total += int(rest.split()[0]) if found else 0
        if keep_as:
            profile.replace(keep_as)
        else:
            profile.unlink()
    return total


def instructions_per_unit(job: Job, keep_as: str = "") -> float:
    """For one start, or for one line. Two sizes are run, so that starting cancels out."""
    if job.lines == 0:
        return count_instructions(job, 0, keep_as)
    fewer = max(job.lines // 150, WARM_UP_LINES)
    more = fewer + job.lines // 75
    difference = count_instructions(job, more, keep_as) - count_instructions(job, fewer)
    return difference / (more - fewer)
