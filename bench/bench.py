"""Measures the library, and prints tables. Run it through scripts/bench."""

import argparse
import os
import re
import statistics
import subprocess
import sys
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

import rows
from jobs import QUIET, Job, Usage, instructions_per_unit, run, run_into

PAGE = Path(__file__).parent.parent / "docs/performance.md"
IDLE_THREADS = 500
BAD_INPUTS = [
    ("A 200 MB line with no newline", "endless_line", 'contains = "DROPPED";'),
    ("A block that never ends", "endless_block", 'match = "^begin"; block = { until = "^end"; };'),
    (
        "20,000 nested blocks whose condition fails",
        "nested_blocks",
        'match = "^begin"; block = { open = "^begin"; until = "^end"; having = "absent"; };',
    ),
    ("`^(a+)+$` on runs of `a`", "runs_of_a", 'match = "^(a+)+$";'),
    ("`.*x.*y` on 64 KiB lines", "runs_of_x", 'match = ".*x.*y";'),
]


def heading(*titles: str) -> list[str]:
    return ["", table_line(*titles), "|---" * len(titles) + "|"]


def table_line(*cells: str) -> str:
    return "| " + " | ".join(cells) + " |"


def require_filtered() -> None:
    """A shim that did nothing would be quick."""
    output = Path("out").read_bytes() + Path("err").read_bytes()
    if b"Skipped" in output or b"quiet:" in output:
        sys.exit(f"the noise was not dropped: see `out` and `err` in {Path.cwd()}")


def count_table(chosen: list[rows.Row]) -> Iterator[str]:
    yield from heading("Row", "Instructions", "Baseline", "Ratio")
    for row in chosen:
        base = instructions_per_unit(row.base)
        count = instructions_per_unit(row.job, keep_as=f"{row.name}.callgrind")
        require_filtered()
        yield table_line(row.name, f"{count:,.0f}", f"{base:,.0f}", f"{count / base:.2f}×")


def duration(seconds: float) -> str:
    if abs(seconds) < 1e-5:
        return f"{seconds * 1e9:+,.0f} ns"
    return f"{seconds * 1e3:+,.2f} ms" if abs(seconds) < 2e-3 else f"{seconds * 1e3:+,.0f} ms"


def time_table(group: rows.Group, chosen: list[rows.Row], rounds: int) -> Iterator[str]:
    yield from heading(group.title, "CPU time", f"Added to a {group.unit}")
    for row in chosen:
        pairs = [(run(row.base).seconds, run(row.job).seconds) for _ in range(rounds)]
        require_filtered()
        low, median, high = statistics.quantiles([own / base for base, own in pairs], n=4)
        added = statistics.median(own - base for base, own in pairs)
        units = row.job.lines or row.job.starts
        yield table_line(row.work, f"{median:.2f}× ({low:.2f}–{high:.2f})", duration(added / units))


def shim_kilobytes(threads: int) -> int:
    sizes = []
    for variables in ({}, rows.TEN_RULES):
        run(Job(["./host", "memory", "500", "50", str(threads)], variables))
        sizes.append(int(Path("err").read_text()))
    return sizes[1] - sizes[0]


def memory_table() -> Iterator[str]:
    alone = shim_kilobytes(1)
    per_thread = (shim_kilobytes(1 + IDLE_THREADS) - alone) / IDLE_THREADS
    yield from heading("Private memory", "Size")
    yield table_line("A process with 10 rules", f"{alone} KB")
    yield table_line("Each idle thread that has printed", f"{per_thread:.1f} KB")


def run_with_checksum(job: Job) -> tuple[Usage, bytes]:
    """Through a pipe: with gigabytes in a file, the page cache would be what is measured."""
    with subprocess.Popen("cksum", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as reader:
        usage = run_into(job, reader.stdin)
        return usage, reader.communicate()[0]


def run_bad_input(scenario: str, scale: int) -> Usage:
    argv = ["./bad_input", scenario, "printf", str(scale)]
    usage, checksum = run_with_checksum(Job(argv, rows.config("bad.conf")))
    if checksum != run_with_checksum(Job(argv))[1]:
        sys.exit(f"{scenario} did not pass whole")
    return usage


def bad_input_table() -> Iterator[str]:
    yield from heading("Bad input", "CPU time", "At ten times the size", "Peak memory")
    for name, scenario, keys in BAD_INPUTS:
        Path("bad.conf").write_text(f'rules = ({{ {keys} action = "drop"; }});')
        small, large = run_bad_input(scenario, 1), run_bad_input(scenario, 10)
        peak = max(small.peak_kilobytes, large.peak_kilobytes) / 1024
        growth = large.seconds / small.seconds
        yield table_line(name, f"{small.seconds:.2f} s", f"{growth:.1f}×", f"{peak:.0f} MB")


def capture_tables(rounds: int) -> list[str]:
    return subprocess.check_output(
        ["/usr/bin/python3", "-B", Path(__file__).with_name("capture.py"), QUIET],
        env={"PATH": os.environ["PATH"], "PYTHONPATH": ".", "ROUNDS": str(rounds)},
        text=True,
    ).splitlines()


def tables(options: argparse.Namespace) -> Iterator[str]:
    def is_chosen(name: str, is_on_page: bool = True) -> bool:
        return any(fnmatch(name, glob) for glob in options.rows) if options.rows else is_on_page

    for group in rows.groups():
        chosen = [row for row in group.rows if is_chosen(row.name, group.is_on_page)]
        if chosen and not options.instructions:
            yield from time_table(group, chosen, options.rounds)
        elif chosen and group.unit != "run":  # Real programs take minutes under callgrind.
            yield from count_table(chosen)
    if options.instructions:
        return
    if is_chosen("memory"):
        yield from memory_table()
    if is_chosen("bad-input", is_on_page=False):
        yield from bad_input_table()
    if is_chosen("capture"):
        yield from capture_tables(options.rounds)


def update_page(lines: list[str]) -> None:
    """Replaces each table on the page with the new one that has the same heading."""
    new = {table.split("\n")[0]: table + "\n" for table in "\n".join(lines).strip().split("\n\n")}
    old_table = re.compile(r"^(\|.*)\n(?:\|.*\n)+", re.MULTILINE)
    PAGE.write_text(old_table.sub(lambda old: new.get(old[1], old[0]), PAGE.read_text()))


def parse_options() -> argparse.Namespace:
    names = [row.name for group in rows.groups() for row in group.rows]
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description="Without a ROW, it measures the rows of docs/performance.md.",
        epilog="Rows: " + ", ".join([*names, "memory", "bad-input", "capture"]),
    )
    parser.add_argument("rows", nargs="*", metavar="ROW", help="a row's name, or a glob")
    parser.add_argument("--rounds", type=int, default=11, help="how often each pair is timed")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--instructions",
        action="store_true",
        help="count instructions instead, and leave the profiles in build/bench/ROW.callgrind",
    )
    mode.add_argument("--update", action="store_true", help="also write the page's tables")
    options = parser.parse_args()
    if options.rounds < 2:
        parser.error("quartiles need at least 2 rounds")
    if options.update and options.rows:
        parser.error("--update measures every row of the page, so it takes no ROW")
    return options


def main() -> None:
    options = parse_options()
    rows.write_rule_files()
    lines = []
    try:
        for line in tables(options):
            print(line, flush=True)
            lines.append(line)
    finally:
        subprocess.run([QUIET, "forget", rows.SERVICE], capture_output=True, check=False)
    if not lines:
        sys.exit("no row has such a name: see --help")
    if options.update:
        update_page(lines)


main()
