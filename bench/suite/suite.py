"""Runs each workload in a process of its own, its implementations' repetitions interleaved, and reports."""

import argparse
import json
import os
import platform
import re
import socket
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from pathlib import Path

import options
from figures import Figures, Target
from plot import chart
from results import Result, Results, duration, figure, results_of
from targets import NATIVE, PATHS, RETAINED, targets_of

LEGEND = """\
Times are medians for one batch; spread is the distance between the quartiles. hand is the faster of its two builds.
Allocations are for a batch made before; peak is the heap that the first batch takes, its output included."""


def measure(*arguments: str) -> str:
    peers = [int(os.environ["BENCH_PYTHON"])] if "BENCH_PYTHON" in os.environ else []
    done = subprocess.run([os.environ["BENCH_PROGRAM"], *arguments], pass_fds=peers, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{done.stderr}The benchmark failed with status {done.returncode}.")
    return done.stdout


@contextmanager
def python_peers() -> Iterator[None]:
    ours, theirs = socket.socketpair()
    serve = Path(__file__).parent.parent / "peers" / "serve.py"
    with subprocess.Popen([os.environ["UNJAG_PYTHON"], serve], stdin=theirs.fileno()), ours:
        theirs.close()
        os.environ["BENCH_PYTHON"] = str(ours.fileno())
        yield


@contextmanager
def replaying(lengths: list[tuple[int, int]]) -> Iterator[None]:
    with tempfile.NamedTemporaryFile("w") as file:
        print(*(length for pair in lengths for length in pair), file=file, flush=True)
        os.environ["BENCH_TRACE"] = file.name
        yield


def chosen(asked: argparse.Namespace) -> dict[str, list[str]]:
    """The implementations to run for each workload."""
    listed = [line.split("/")[:2] for line in measure("--benchmark_list_tests").splitlines()]
    if platform.machine() == "x86_64" and ["query", "unjag-avx2"] not in listed:
        print("Skipping unjag-avx2: this processor lacks AVX2.")
    names = defaultdict(list)
    for workload, name in listed:
        if workload.startswith("scale") == asked.scale and asked.filter.search(f"{workload}/{name}"):
            names[workload].append(name)
    return names


def run_workload(workload: str, names: list[str], clock: str) -> list[Result]:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        measure(
            f"--benchmark_filter=^{workload}/({'|'.join(names)})/",
            "--benchmark_enable_random_interleaving",
            f"--benchmark_out={report}",
        )
        return results_of(json.loads(report.read_text()), clock)


def processor() -> str:
    info = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    model = re.search(r"model name\s*: (.*)", info)
    vectors = next((name for name in ("avx512bw", "avx2", "sse2", "asimd") if name in info), "unknown")
    return f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, widest vectors {vectors}"


def print_columns(cells: Sequence[str], widths: Sequence[int]) -> None:
    padded = (f"{cell:>{width}}" for cell, width in zip(cells[1:], widths[1:], strict=True))
    print(f"{cells[0]:<{widths[0]}}{''.join(padded)}".rstrip(), flush=True)


def print_workload(results: list[Result]) -> None:
    widths = (24, 11, 8, 10, 13, 11)
    ours = next((result.ns_per_batch for result in results if result.implementation == "unjag"), None)
    print()
    print_columns((results[0].workload, "time", "spread", "/ unjag", "allocations", "peak KiB"), widths)
    for one in results:
        cells = (
            f"  {one.implementation}",
            duration(one.ns_per_batch),
            f"{one.spread:.0%}",
            figure(one.ns_per_batch / ours) if ours else "-",
            "-" if one.allocations is None else f"{one.allocations:,}",
            "-" if one.peak_bytes is None else f"{one.peak_bytes / 1024:,.1f}",
        )
        print_columns(cells, widths)


def print_ratios(results: Results) -> None:
    """Every job on every kernel path, at a glance."""
    run = Figures(results)
    jobs = [workload for workload, name in results if name == NATIVE]
    names = [name for name in (*PATHS, RETAINED) if any((job, name) in results for job in jobs)]
    if names:
        widths = (32, *(16 for _ in names))
        print()
        print_columns((f"Times faster than {NATIVE}", *names), widths)
        for job in jobs:
            ratios = (figure(run.speedup(job, NATIVE, of=name)) if (job, name) in results else "-" for name in names)
            print_columns((f"  {job}", *ratios), widths)


def print_targets(sections: dict[str, list[Target]]) -> None:
    for heading, targets in sections.items():
        rows = [(heading, "reached", "target", ""), *(target.row() for target in targets)]
        print()
        for row in rows:
            print_columns(row, (max(len(row[0]) for row in rows), 10, 11, 8))


def main() -> None:
    asked = options.parse()
    if asked.quick:
        os.environ["BENCH_QUICK"] = "1"
    # Other programs disturb processor time less, but it leaves out a second thread or process.
    clock = "real_time" if asked.peers or asked.scale else "cpu_time"
    print(f"{processor()}; {clock.replace('_', ' ')}\n{LEGEND}", flush=True)
    results: Results = {}
    with python_peers() if asked.peers else nullcontext(), replaying(asked.trace) if asked.trace else nullcontext():
        for workload, names in chosen(asked).items():
            measured = run_workload(workload, names, clock)
            print_workload(measured)
            results |= {(workload, one.implementation): one for one in measured}
    if not results:
        sys.exit(f"No WORKLOAD/IMPLEMENTATION matches {asked.filter.pattern}.")
    print_ratios(results)
    print_targets(targets_of(results, asked.since))
    if asked.json:
        asked.json.write_text(json.dumps([asdict(one) for one in results.values()], indent=1) + "\n")
    if asked.plot:
        asked.plot.write_text(chart(results), encoding="utf-8")


if __name__ == "__main__":
    main()
