"""What the benchmark compares."""

import os
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

import rules
from jobs import QUIET, Job

BUFFERED_LINES = 960_000
FLUSHED_LINES = 192_000
SERVICE = f"bench-{os.getpid()}"
PRESETS_OF_NO_LIBRARY = ("floods", "json-stdout", "jsonrpc")


@dataclass(frozen=True)
class Row:
    work: str
    base_name: str
    target: float | None
    job: Job
    base: Job


def write_rule_files() -> None:
    files = {
        "10.conf": rules.rule_file(rules.TEN),
        "1000.conf": rules.rule_file(rules.patterns(1000)),
        "library.conf": rules.rule_file(rules.TEN, 'library = "libvendor*"; '),
        "library-alone.conf": 'rules = ({ library = "libvendor*"; action = "drop"; });',
        "bare-1000.conf": rules.rule_file(rules.patterns_without_literals(1000)),
        "bare-9999.conf": rules.rule_file(rules.patterns_without_literals(9999)),
        "patterns": "\n".join(rules.TEN) + "\n",
        "alternation": "|".join(f"(?:{regex})" for regex in rules.TEN) + "\n",
    }
    for name, text in files.items():
        Path(name).write_text(text)


def every_preset() -> str:
    listing = subprocess.check_output([QUIET, "presets"], text=True).splitlines()
    names = [line.split()[0] for line in listing]
    return ":".join("@" + name for name in names if name not in PRESETS_OF_NO_LIBRARY)


def host(way: str, noise_percent: int, config: str = "10.conf", threads: int = 1) -> Job:
    lines = FLUSHED_LINES if way in ("cout", "llvm") else BUFFERED_LINES
    return Job(["./host", way, "LINES", str(noise_percent), str(threads)], config, lines)


def shell(command: str, config: str = "") -> Job:
    return Job(["sh", "-c", command], config, BUFFERED_LINES)


def beside_no_shim(work: str, target: float | None, job: Job) -> Row:
    return Row(work, "no shim", target, job, replace(job, config=""))


def printing() -> list[Row]:
    half_noise = host("printf", 50)
    pipe = "./host printf LINES 50 1 | "
    return [
        beside_no_shim("Buffered printf, 1% noise", 1.2, host("printf", 1)),
        beside_no_shim("Buffered printf with `%f`, 1% noise", None, host("float", 1)),
        beside_no_shim(
            "Buffered printf, 1% noise, every library's preset",
            None,
            host("printf", 1, "10.conf:" + every_preset()),
        ),
        beside_no_shim("cout with endl, 1% noise", 1.15, host("cout", 1)),
        beside_no_shim("cout with endl, 99% noise", 0.3, host("cout", 99)),
        beside_no_shim("llvm::errs(), a write per piece, 1% noise", None, host("llvm", 1)),
        Row(
            "Buffered printf, 50% noise",
            "a pipe to `rg -v -f`",
            0.5,
            half_noise,
            shell(pipe + "rg -v -f patterns"),
        ),
        Row(
            "Buffered printf, 50% noise",
            "a pipe to `grep -vP`",
            None,
            half_noise,
            shell(pipe + "grep -vP -f alternation"),
        ),
        beside_no_shim("fprintf to a file that is not watched", 1.1, host("data", 0)),
    ]


def kinds_of_rule() -> list[Row]:
    half_noise = host("printf", 50)
    few_lines = replace(half_noise, lines=2000)
    return [
        Row("1,000 rules, 50% noise", "10 rules", 1.2, host("printf", 50, "1000.conf"), half_noise),
        Row(
            "9,999 rules with no literal",
            "1,000 such rules",
            10,
            replace(few_lines, config="bare-9999.conf"),
            replace(few_lines, config="bare-1000.conf"),
        ),
        Row(
            "A `library` rule that takes half the lines",
            "the rule without it",
            1.5,
            host("printf", 50, "library.conf"),
            half_noise,
        ),
        Row(
            "The same with no regex",
            "the rule with a regex alone",
            None,
            host("printf", 50, "library-alone.conf"),
            half_noise,
        ),
    ]


def starting() -> list[Row]:
    presets = every_preset()
    echo = ["/bin/echo", "the first line that a process prints"]
    return [
        beside_no_shim("Starting /bin/true", 1.4, Job(["/bin/true"], "10.conf")),
        beside_no_shim(
            "Starting /bin/true, every library's preset", 1.6, Job(["/bin/true"], presets)
        ),
        beside_no_shim("Starting /bin/true, 1,000 rules", None, Job(["/bin/true"], "1000.conf")),
        beside_no_shim("Starting /bin/echo", None, Job(echo, "10.conf")),
        beside_no_shim("Starting /bin/echo, every library's preset", None, Job(echo, presets)),
    ]


def threaded() -> list[Row]:
    kinds = [
        ("Buffered printf, 1% noise", "printf", 1, "10.conf"),
        ("Buffered printf, 50% noise", "printf", 50, "10.conf"),
        ("cout with endl, 1% noise", "cout", 1, "10.conf"),
        ("cout with endl, 99% noise", "cout", 99, "10.conf"),
        ("fprintf to a file that is not watched", "data", 0, "10.conf"),
        ("1,000 rules, 50% noise", "printf", 50, "1000.conf"),
        ("A `library` rule that takes half the lines", "printf", 50, "library.conf"),
    ]
    return [
        beside_no_shim(f"{work}, {threads} threads", 1.3, host(way, noise, config, threads))
        for work, way, noise, config in kinds
        for threads in (8, 64)
    ]


def in_a_service() -> list[Row]:
    at_once = "for _ in 1 2 3 4 5 6 7 8; do ./host printf $((LINES / 8)) 100 1 & done; wait"
    jobs = {"": host("printf", 100), ", 8 processes": shell(at_once, "10.conf")}
    return [
        Row(
            f"A dropped line in a service{suffix}",
            "no service",
            1.15,
            replace(job, variables={"QUIET_SERVICE": SERVICE}),
            job,
        )
        for suffix, job in jobs.items()
    ]


def all_rows() -> list[Row]:
    return printing() + kinds_of_rule() + starting() + threaded() + in_a_service()
