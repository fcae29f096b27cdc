"""The project's speed targets, and whether a run met them."""

import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from results import MAIN_WORKLOADS, Results, figure

BATCHES = MAIN_WORKLOADS[1:]
ABOUT = 1.3  # how far growth may exceed "linear" or "the same"


class Figures:
    """Raises KeyError for what wasn't measured."""

    def __init__(self, results: Results) -> None:
        self.results = results

    def time(self, workload: str, name: str = "unjag") -> float:
        return self.results[workload, name].ns_per_batch

    def memory(self, workload: str, name: str = "unjag") -> float:
        return self.results[workload, name].peak_bytes or 0

    def speedup(self, workload: str, *others: str, of: str = "unjag") -> float:
        """Over the fastest of `others`."""
        return min(self.time(workload, other) for other in others) / self.time(workload, of)

    def growth(self, small: str, large: str, name: str = "unjag") -> float:
        return self.time(large, name) / self.time(small, name)


@dataclass(frozen=True)
class Target:
    label: str
    value: float
    at_least: float | None = None
    at_most: float | None = None

    def row(self) -> tuple[str, str, str, str]:
        if self.at_least is not None:
            bound, met = f">= {figure(self.at_least)}", self.value >= self.at_least
        elif self.at_most is not None:
            bound, met = f"<= {figure(self.at_most)}", self.value <= self.at_most
        else:
            return self.label, figure(self.value), "", ""
        return self.label, figure(self.value), bound, "met" if met else "MISSED"


def near_floor(run: Figures, workload: str, bound: float) -> Target:
    return Target(f"{workload}: time over the floor's", 1 / run.speedup(workload, "floor"), at_most=bound)


def faster(run: Figures, workload: str, others: list[str], bound: float | None, of: str = "unjag") -> Target:
    label = f"{workload}: {of}, times faster than {' and '.join(others)}"
    return Target(label, run.speedup(workload, *others, of=of), at_least=bound)


def mean_speedup(run: Figures, of: str, bound: float | None) -> Target:
    mean = statistics.geometric_mean(run.speedup(workload, "hand", of=of) for workload in BATCHES)
    return Target(f"geometric mean, query to bulk: {of}, times faster than hand", mean, at_least=bound)


def overhead(run: Figures) -> Target:
    return Target("single: ns more than hand", run.time("single") - run.time("single", "hand"), at_most=20)


def tenfold(run: Figures, workload: str) -> Target:
    """More rows make a wider batch and outgrow caches. The floor's growth holds both effects."""
    larger = f"{workload}_x10"
    bound = ABOUT * max(10, run.growth(workload, larger, "floor"))
    return Target(f"{workload}: time for 10 times the rows", run.growth(workload, larger), at_most=bound)


def time_growth(run: Figures, small: str, large: str, name: str, factor: float) -> Target:
    return Target(f"{name}: time of {large} over {small}", run.growth(small, large, name), at_most=ABOUT * factor)


def memory_growth(run: Figures, small: str, large: str, name: str, factor: float) -> Target:
    growth = run.memory(large, name) / run.memory(small, name)
    return Target(f"{name}: memory of {large} over {small}", growth, at_most=ABOUT * factor)


def like_sorting(run: Figures, name: str) -> Target:
    growth = partial(run.growth, "scale_batches_1M", "scale_batches_10M")
    return Target(f"{name}: time for 10M rows over 1M, against sort's", growth(name), at_most=growth("sort"))


def candidates(run: Figures) -> Iterator[Callable[[], Target]]:
    for workload, bound in zip(BATCHES, (1.5, 2, 2, 1.5, 1.5), strict=True):
        yield partial(near_floor, run, workload, bound)
    for workload, bound in zip(BATCHES, (2, 1.5, 1, 1, 1), strict=True):
        yield partial(faster, run, workload, ["hand-O2"], bound)
        yield partial(faster, run, workload, ["hand"], 1)
    yield partial(mean_speedup, run, "unjag", 2)
    for forced in ("unjag-avx2", "unjag-sse2"):
        yield partial(mean_speedup, run, forced, None)
    yield partial(overhead, run)
    for workload in ("query", "sentence", "passage"):
        yield partial(tenfold, run, workload)

    for workload in MAIN_WORKLOADS:
        yield partial(faster, run, workload, ["libtorch", "libtorch-jagged"], 4)
    for workload in ("query", "sentence", "passage", "llm"):
        yield partial(faster, run, workload, ["transformers"], 1000)
    for peer in ("datasets", "datasets-arrow"):
        yield partial(faster, run, "map", [peer], 50)
    for ours in ("unjag", "unjag-new-memory"):
        yield partial(faster, run, "packing", ["trl", "trl-whole-table"], 20, ours)

    for packer in ("best_fit", "tightest"):
        # Ten times the rows; ten times the tokens; sixteen times the tokens and the capacity.
        for small, large, factor in (("1M", "10M", 10), ("1M_short", "1M", 1), ("1M", "1M_long", 1)):
            for growth in (time_growth, memory_growth):
                yield partial(growth, run, f"scale_packs_{small}", f"scale_packs_{large}", packer, factor)
    for policy in ("token_budget", "length_grouped", "least_padding"):
        yield partial(like_sorting, run, policy)
    yield partial(memory_growth, run, "scale_stream_10M", "scale_stream_100M", "unjag", 1)
    for workload in ("scale_loader", "scale_executor_pad", "scale_executor_map", "scale_executor_hash"):
        yield partial(faster, run, workload, ["one-thread"], None, "two-threads")


def targets_of(results: Results) -> Iterator[Target]:
    """Those that this run has the figures for."""
    for candidate in candidates(Figures(results)):
        try:
            yield candidate()
        except KeyError:
            continue
