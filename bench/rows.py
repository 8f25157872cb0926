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
STARTS = 300
PRESETS_OF_NO_LIBRARY = ("floods", "json-stdout", "json-wrap", "jsonrpc")
SOURCES = Path(__file__).parent.parent

TEN_RULES = {"QUIET_CONFIG": "10.conf"}
LONG_RULES = {"QUIET_CONFIG": "long.conf"}
MUTE = {"QUIET_MUTE": "libvendor*"}
MUTE_VIA = {"QUIET_MUTE": "via:libvendor*"}


@dataclass(frozen=True)
class Row:
    name: str
    work: str
    job: Job
    base: Job


@dataclass(frozen=True)
class Group:
    title: str
    unit: str
    rows: list[Row]
    is_on_page: bool = True


def write_rule_files() -> None:
    files = {
        "10.conf": rules.rule_file(rules.TEN),
        "long.conf": rules.rule_file(rules.TEN_FOR_LONG_LINE),
        "1000.conf": rules.rule_file(rules.patterns(1000)),
        "library.conf": rules.rule_file(rules.TEN, 'library = "libvendor*"; '),
        "library-alone.conf": 'rules = ({ library = "libvendor*"; action = "drop"; });',
        "bare-1000.conf": rules.rule_file(rules.patterns_without_literals(1000)),
        "bare-9999.conf": rules.rule_file(rules.patterns_without_literals(9999)),
        "patterns": "\n".join(rules.TEN_FOR_LONG_LINE) + "\n",
        "alternation": "|".join(f"(?:{regex})" for regex in rules.TEN_FOR_LONG_LINE) + "\n",
    }
    for name, text in files.items():
        Path(name).write_text(text)


def config(files: str) -> dict[str, str]:
    return {"QUIET_CONFIG": files}


def every_preset() -> str:
    listing = subprocess.check_output([QUIET, "presets"], text=True).splitlines()
    names = [line.split()[0] for line in listing]
    return ":".join("@" + name for name in names if name not in PRESETS_OF_NO_LIBRARY)


def host(way: str, noise: int, variables: dict[str, str] = TEN_RULES, threads: int = 1) -> Job:
    lines = FLUSHED_LINES if way in ("cout", "cerr", "llvm", "wide") else BUFFERED_LINES
    return Job(["./host", way, "LINES", str(noise), str(threads)], variables, lines)


def shell(command: str) -> Job:
    return Job(["sh", "-c", command], lines=BUFFERED_LINES)


def beside_no_shim(name: str, work: str, job: Job) -> Row:
    return Row(name, work, job, replace(job, variables={}))


def real_programs() -> list[Row]:
    variables = TEN_RULES | {"QUIET_MUTE": "*"}
    encode = "ffmpeg -nostdin -f lavfi -i testsrc=duration=10:size=640x480 -c:v mpeg4 -f null -"
    python = ["/usr/bin/python3", str(SOURCES / "bench/python_job.py")]
    objects = Path.cwd() / "objects"
    targets = [f"{objects}/obj/shim/base/{c.stem}.o" for c in SOURCES.glob("shim/base/*.c")]
    build = ["make", "-B", "-C", str(SOURCES), f"BUILD={objects}", "LTO=", *targets]
    return [
        beside_no_shim("ffmpeg", "ffmpeg encodes 10 s of video", Job(encode.split(), variables)),
        beside_no_shim("python", "Python packs and logs 4,000 batches", Job(python, variables)),
        beside_no_shim("build", "make and gcc compile `shim/base`", Job(build, variables)),
    ]


def printing() -> list[Row]:
    jobs = [
        ("mute", "Its own `printf` lines, under `--mute`", host("long", 0, MUTE)),
        ("mute-via", "The same under `--mute via:`", host("long", 0, MUTE_VIA)),
        ("mute-all", "Lines that are all muted, with replay", host("long", 100, MUTE)),
        ("printf", "`printf`, three conversions", host("printf", 1)),
        ("long", "`printf`, a longer line with two", host("long", 1, LONG_RULES)),
        ("float", "`printf` with `%f`", host("float", 1)),
        ("cout", "`cout` with `endl`", host("cout", 1)),
        ("cout-99", "`cout` with `endl`, 99% noise", host("cout", 99)),
        ("cerr", "`cerr`, in pieces", host("cerr", 1)),
        ("wide", "Wide characters, one at a time", host("wide", 1)),
        ("data", "`fprintf` to a data file", host("data", 0)),
    ]
    return [beside_no_shim(*job) for job in jobs]


def beside_a_pipe() -> list[Row]:
    job = host("long", 50, LONG_RULES)
    pipe = "./host long LINES 50 1 | "
    return [
        Row("rg", "`rg -v -f`", job, shell(pipe + "rg -v -f patterns")),
        Row("grep", "`grep -vP`", job, shell(pipe + "grep -vP -f alternation")),
    ]


def starting() -> list[Row]:
    true = ["/bin/true"]
    echo = ["/bin/echo", "the first line that a process prints"]
    presets = config(every_preset())
    jobs = [
        ("start", "`true`, 10 rules", true, TEN_RULES),
        ("start-mute", "`true`, under `--mute`", true, MUTE),
        ("start-presets", "`true`, every library's preset", true, presets),
        ("start-echo", "`echo`, every library's preset", echo, presets),
        ("start-1000", "`true`, 1,000 rules", true, config("1000.conf")),
    ]
    return [
        beside_no_shim(name, work, Job(argv, variables, starts=STARTS))
        for name, work, argv, variables in jobs
    ]


def other_printing() -> list[Row]:
    presets = config("10.conf:" + every_preset())
    jobs = [
        ("presets", "`printf`, every library's preset", host("printf", 1, presets)),
        ("llvm", "`llvm::errs()`, a write for each piece", host("llvm", 1)),
        ("mute-cout", "Its own `cout` lines, under `--mute`", host("cout", 0, MUTE)),
        ("half", "`printf`, 50% noise", host("printf", 50)),
        ("rules-1000", "The same, 1,000 rules", host("printf", 50, config("1000.conf"))),
        ("library", "The same, with `library`", host("printf", 50, config("library.conf"))),
        ("library-alone", "`library` alone", host("printf", 50, config("library-alone.conf"))),
    ]
    return [beside_no_shim(*job) for job in jobs]


def threaded() -> list[Row]:
    kinds = [
        ("printf", "printf", 1, TEN_RULES),
        ("half", "printf", 50, TEN_RULES),
        ("cout", "cout", 1, TEN_RULES),
        ("cout-99", "cout", 99, TEN_RULES),
        ("data", "data", 0, TEN_RULES),
        ("rules-1000", "printf", 50, config("1000.conf")),
        ("library", "printf", 50, config("library.conf")),
    ]
    return [
        beside_no_shim(
            f"threads-{count}-{name}", f"{name}, {count} threads", host(way, noise, rules, count)
        )
        for name, way, noise, rules in kinds
        for count in (8, 64)
    ]


def beside_the_shim() -> list[Row]:
    few, many = (
        replace(host("printf", 50, config(f"bare-{count}.conf")), lines=2000)
        for count in (1000, 9999)
    )
    one = host("printf", 100)
    at_once = "for _ in 1 2 3 4 5 6 7 8; do ./host printf $((LINES / 8)) 100 1 & done; wait"
    eight = replace(shell(at_once), variables=TEN_RULES)
    service = TEN_RULES | {"QUIET_SERVICE": SERVICE}
    return [
        Row("no-literals", "9,999 rules with no literal, against 1,000", many, few),
        Row("service", "Dropping in a service, against none", replace(one, variables=service), one),
        Row("service-8", "The same in 8 processes", replace(eight, variables=service), eight),
    ]


def groups() -> list[Group]:
    return [
        Group("Program", "run", real_programs()),
        Group("What the program prints", "line", printing()),
        Group("Against a pipe to", "line", beside_a_pipe()),
        Group("Starting", "start", starting()),
        Group("More ways to print", "line", other_printing() + threaded(), is_on_page=False),
        Group("One use against another", "line", beside_the_shim(), is_on_page=False),
    ]
