"""Summarises Google Benchmark's repetitions."""

import json
import statistics
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

MAIN_WORKLOADS = ("single", "query", "sentence", "passage", "llm", "bulk")


@dataclass(frozen=True)
class Result:
    workload: str
    implementation: str
    ns_per_batch: float  # the median
    spread: float  # the distance between the quartiles, over the median
    allocations: int | None  # for a batch that has been made before
    peak_bytes: int | None  # of heap, for the first batch: its output and all scratch
    held_bytes: int | None = None  # what is left of that afterwards


Results = dict[tuple[str, str], Result]


def summarise(runs: list[dict[str, Any]], clock: str) -> Result:
    workload, implementation = runs[0]["name"].split("/")[:2]
    low, median, high = statistics.quantiles([run[clock] for run in runs], method="inclusive")
    heap = (int(runs[0][key]) if key in runs[0] else None for key in ("allocations", "peak_bytes", "held_bytes"))
    return Result(workload, implementation, median, (high - low) / median, *heap)


def results_of(report: dict[str, Any], clock: str) -> list[Result]:
    """One workload's results in the order of registration, with the faster build of the hand loop also as `hand`."""
    repetitions = defaultdict(list)
    for run in report["benchmarks"]:
        if run["run_type"] == "iteration":
            repetitions[run["family_index"]].append(run)
    results = [summarise(runs, clock) for _, runs in sorted(repetitions.items())]
    if builds := [result for result in results if result.implementation.startswith("hand-")]:
        faster = min(builds, key=lambda result: result.ns_per_batch)
        results.insert(results.index(builds[0]), replace(faster, implementation="hand"))
    return results


def saved_results(path: Path) -> Results:
    saved = [Result(**fields) for fields in json.loads(path.read_text())]
    return {(one.workload, one.implementation): one for one in saved}


def duration(ns: float) -> str:
    scale, unit = next(step for step in ((1e9, "s"), (1e6, "ms"), (1e3, "us"), (1, "ns")) if max(ns, 1) >= step[0])
    return f"{figure(ns / scale)} {unit}"


def figure(value: float) -> str:
    """At least three significant digits."""
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"
