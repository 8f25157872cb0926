"""Prints the tables of docs/performance.md. Run it through scripts/bench."""

import os
import re
import statistics
import subprocess
import sys
from pathlib import Path

import rows
from jobs import QUIET, Job, Usage, instructions_per_unit, run, run_into

ONLY = re.compile(sys.argv[1] if len(sys.argv) > 1 else "")
ROUNDS = int(os.environ.get("ROUNDS", "11"))
COUNTS = os.environ.get("COUNT", "1") != "0"
STARTS = 300
IDLE_THREADS = 500


def require_filtered() -> None:
    """A shim that did nothing would be quick."""
    output = Path("out").read_bytes() + Path("err").read_bytes()
    if b"Skipped" in output or b"quiet:" in output:
        sys.exit(f"the noise was not dropped: see `out` and `err` in {Path.cwd()}")


def counted_cells(row: rows.Row) -> str:
    if not COUNTS:
        return " | "
    base = instructions_per_unit(row.base)
    count = instructions_per_unit(row.job)
    require_filtered()
    return f"{count:,.0f} / {base:,.0f} | {count / base:.2f}×"


def timed_cell(row: rows.Row) -> str:
    if ROUNDS < 2:
        return ""
    times = STARTS if row.job.lines == 0 else 1
    ratios = []
    for _ in range(ROUNDS):
        base_seconds = run(row.base, times).seconds
        ratios.append(run(row.job, times).seconds / base_seconds)
    require_filtered()
    low, median, high = statistics.quantiles(ratios, n=4)
    return f"{median:.2f}× ({low:.2f}–{high:.2f})"


def measure_speed() -> None:
    chosen = [row for row in rows.all_rows() if ONLY.search(row.work)]
    if chosen:
        print("| Work | Compared with | Instructions | Their ratio | CPU time | Target |")
        print("|---|---|---|---|---|---|")
    for row in chosen:
        target = f"{row.target}×" if row.target else ""
        cells = [row.work, row.base_name, counted_cells(row), timed_cell(row), target]
        print("|", " | ".join(cells), "|", flush=True)


def shim_kilobytes(threads: int) -> int:
    sizes = []
    for config in ("", "10.conf"):
        run(Job(["./host", "memory", "500", "50", str(threads)], config))
        sizes.append(int(Path("err").read_text()))
    return sizes[1] - sizes[0]


def measure_memory() -> None:
    alone = shim_kilobytes(1)
    per_thread = (shim_kilobytes(1 + IDLE_THREADS) - alone) / IDLE_THREADS
    print("\n| Private memory | Size | Target |\n|---|---|---|")
    print(f"| With 10 rules | {alone} KB | 1 MB |")
    print(f"| Each idle thread that has printed | {per_thread:.1f} KB | 16 KB |")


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


def run_with_checksum(job: Job) -> tuple[Usage, bytes]:
    """Through a pipe: with gigabytes in a file, the page cache would be what is measured."""
    with subprocess.Popen("cksum", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as reader:
        usage = run_into(job, reader.stdin)
        return usage, reader.communicate()[0]


def run_bad_input(scenario: str, scale: int) -> Usage:
    argv = ["./bad_input", scenario, "printf", str(scale)]
    usage, checksum = run_with_checksum(Job(argv, "bad.conf"))
    if checksum != run_with_checksum(Job(argv))[1]:
        sys.exit(f"{scenario} did not pass whole")
    return usage


def measure_bad_input() -> None:
    print("\n| Bad input | CPU time | At ten times the size | Peak memory |\n|---|---|---|---|")
    for name, scenario, keys in BAD_INPUTS:
        Path("bad.conf").write_text(f'rules = ({{ {keys} action = "drop"; }});')
        small, large = run_bad_input(scenario, 1), run_bad_input(scenario, 10)
        peak = max(small.peak_kilobytes, large.peak_kilobytes) / 1024
        print(
            f"| {name} | {small.seconds:.2f} s | {large.seconds / small.seconds:.1f}× "
            f"| {peak:.0f} MB |",
            flush=True,
        )


def measure_python() -> None:
    script = Path(__file__).with_name("capture.py")
    subprocess.run(
        ["/usr/bin/python3", "-B", script, QUIET],
        check=True,
        env={"PATH": os.environ["PATH"], "PYTHONPATH": "."},
    )


def main() -> None:
    rows.write_rule_files()
    try:
        measure_speed()
    finally:
        subprocess.run([QUIET, "forget", rows.SERVICE], capture_output=True, check=False)
    if ONLY.search("memory"):
        measure_memory()
    if ONLY.search("bad input"):
        measure_bad_input()
    if ONLY.search("python"):
        measure_python()


main()
