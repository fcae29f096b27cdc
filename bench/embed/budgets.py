"""Measure what unjag costs a program that embeds it, and mark each budget met or missed."""

import argparse
import json
import os
import resource
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent

CODE_KILOBYTES = 16.0
COMPILE_RATIO = 3.0
FIELD_COUNTS = (8, 16, 32, 64)
GROWTH = 1.5  # of the time for each further field; 1 is linear, and quadratic growth gives about 3
TAIL_MICROSECONDS = 100.0  # under 1% of a frame at 60 Hz
UNOPTIMISED_MICROSECONDS = 1000.0  # 6% of such a frame


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    budget: float | None = None

    @property
    def missed(self) -> bool:
        return self.budget is not None and self.value > self.budget

    def __str__(self) -> str:
        verdict = "" if self.budget is None else f"budget {self.budget:g}: {'MISSED' if self.missed else 'met'}"
        return f"{self.name:<58}{self.value:>10.2f} {self.unit:<4}{verdict}".rstrip()


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Probes:
    def __init__(self, build: Path, scratch: Path, repetitions: int) -> None:
        self.build, self.repetitions, self.object = build, repetitions, scratch / "probe.o"
        self.compiler = shlex.split(os.environ.get("CXX", "c++"))
        xsimd = subprocess.run(["pkg-config", "--cflags", "xsimd"], capture_output=True, text=True, check=False)
        self.flags = ["-std=c++20", f"-I{HERE.parents[1] / 'include'}", *shlex.split(xsimd.stdout)]

    def compile(self, probe: str, *flags: str) -> float:
        """Return the processor time, which other work on the machine disturbs less than it does the clock."""
        before = children_seconds()
        output_of(*self.compiler, *self.flags, *flags, "-c", HERE / "probes" / f"{probe}.cpp", "-o", self.object)
        return children_seconds() - before

    def seconds(self, *variants: tuple[str, ...]) -> list[float]:
        """Return the least time for each (probe, flags...). They take turns, so a slow spell touches all alike."""
        rounds = [[self.compile(*variant, "-O2") for variant in variants] for _ in range(self.repetitions)]
        return [min(times) for times in zip(*rounds, strict=True)]

    def frame_times(self, level: str) -> dict[str, dict[str, float]]:
        program = f"bench/embed/frame_{level}"
        subprocess.run(["ninja", "-C", self.build, program], stdout=sys.stderr, check=True)
        report = json.loads(output_of(self.build / program, "--benchmark_format=json"))
        return {run["name"].split("/")[0]: run for run in report["benchmarks"]}


def frame(probes: Probes) -> list[Figure]:
    figures = []
    for level, median_budget, tail_budget in (("O2", None, TAIL_MICROSECONDS), ("O0", UNOPTIMISED_MICROSECONDS, None)):
        times = probes.frame_times(level)
        ours, theirs = times["unjag"], times["hand_loop"]
        figures += [
            Figure(f"game frame at -{level}, median", ours["median"], "us", median_budget),
            Figure(f"game frame at -{level}, 99.9th percentile", ours["p99.9"], "us", tail_budget),
            Figure("  a hand-written loop, median", theirs["median"], "us"),
            Figure("  a hand-written loop, 99.9th percentile", theirs["p99.9"], "us"),
            Figure("  median against the loop's", ours["median"] / theirs["median"], "x"),
        ]
    return figures


def size(probes: Probes) -> list[Figure]:
    probes.compile("code_size", "-Os")
    text, data = output_of("size", probes.object).splitlines()[1].split()[:2]
    kilobytes = (int(text) + int(data)) / 1000
    return [Figure("code and constants of the game's schema at -Os", kilobytes, "kB", CODE_KILOBYTES)]


def compile_time(probes: Probes) -> list[Figure]:
    yardstick, intrinsics, header, typical = probes.seconds(
        ("only_xsimd",), ("only_xsimd", "-DWITH_INTRINSICS"), ("only_unjag",), ("typical",)
    )
    return [
        Figure("compiling only xsimd's header at -O2", yardstick, "s"),
        Figure("  with <immintrin.h>, on x86-64", intrinsics, "s"),
        Figure("compiling only unjag's header", header, "s"),
        Figure("compiling one schema, a map and a collator", typical, "s"),
        Figure("  against xsimd's header", typical / yardstick, "x", COMPILE_RATIO),
    ]


def fields(probes: Probes) -> list[Figure]:
    times = probes.seconds(*(("many_fields", f"-DFIELDS={count}") for count in FIELD_COUNTS))
    seconds = dict(zip(FIELD_COUNTS, times, strict=True))
    fewest, *_, middle, most = FIELD_COUNTS
    early = (seconds[middle] - seconds[fewest]) / (middle - fewest)
    late = (seconds[most] - seconds[middle]) / (most - middle)
    return [
        *(Figure(f"compiling {count} fields at -O2", taken, "s") for count, taken in seconds.items()),
        Figure(f"  a field from {middle} to {most} against one from {fewest} to {middle}", late / early, "x", GROWTH),
    ]


PARTS: dict[str, Callable[[Probes], list[Figure]]] = {
    "frame": frame,
    "size": size,
    "compile": compile_time,
    "fields": fields,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/run --embed", description=__doc__, epilog="$CXX names the compiler.")
    parser.add_argument("--only", action="append", choices=PARTS, help="measure just this; can be repeated")
    parser.add_argument(
        "--repetitions",
        type=int,
        default=3,
        choices=range(1, 21),
        metavar="N",
        help="keep the fastest of N compilations (default: 3)",
    )
    parser.add_argument("--build-dir", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()

    missed = 0
    with tempfile.TemporaryDirectory() as scratch:
        probes = Probes(arguments.build_dir, Path(scratch), arguments.repetitions)
        print(output_of(*probes.compiler, "--version").splitlines()[0])
        for part in arguments.only or PARTS:
            figures = PARTS[part](probes)
            print("", *figures, sep="\n", flush=True)
            missed += sum(figure.missed for figure in figures)
    print(f"\nBudgets missed: {missed}")
    return int(missed != 0)


if __name__ == "__main__":
    sys.exit(main())
