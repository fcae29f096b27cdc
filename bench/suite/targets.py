"""The project's speed targets, and whether a run met them."""

import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from figures import Figures, Target
from results import MAIN_WORKLOADS, Results

NATIVE = "hand-O3-native"
PATHS = ("unjag", "unjag-avx2", "unjag-sse2", "unjag-portable")
RETAINED = "unjag-retained"
ABOUT = 1.3  # how far growth may exceed "linear" or "the same"

BATCHES = MAIN_WORKLOADS[1:]
FIXED = tuple(f"{workload}_fixed" for workload in BATCHES)
MODEL_JOBS = ("specials", "pair", "decode", "mixed", "narrow", "causal", "square", "choices", "units", "mean_pool")
FEATURE_JOBS = ("mel", "images", "camera", "to_int8", "to_float16")
BASIC_JOBS = (
    *BATCHES,
    *("bulk_read", "query_x10", "sentence_x10", "passage_x10"),
    *(f"{rows}_{job}" for job in ("left", "int32", "borrowed", "frames", "flat", "mlm") for rows in BATCHES[1:3]),
    *("llm_windows", "packed", "packing", "map"),
)
BATCH_JOBS = (*BASIC_JOBS, *FIXED, *MODEL_JOBS, "serve", *FEATURE_JOBS, "entities")
ALL_JOBS = ("single", *BATCH_JOBS)
FEATURE_BOUNDS = {"images": 1.2, "camera": 1.2, "mel": 1, "to_int8": 1}
WHOLE_JOBS = {
    "whole_step": 0.6,
    "frame": 0.6,
    "frame_by_value": 0.9,
    "results": 0.9,
    "fine_tune": 0.8,
    "long_step": 10,
    "long_step_kept": 1 / 1.5,
    "bags_by_row": 1,
    "bags_by_list": 1,
}

Candidates = Iterator[Callable[[], Target]]


def speedups(run: Figures, workloads: Sequence[str], of: str, over: str) -> dict[str, float]:
    """`map` uses no kernel, so it is built only once."""
    return {name: run.speedup(name, over, of=of) for name in workloads if name != "map" or of == "unjag"}


def mean(run: Figures, group: str, workloads: Sequence[str], of: str, over: str, bound: float | None = None) -> Target:
    value = statistics.geometric_mean(speedups(run, workloads, of, over).values())
    return Target(f"{group}, geometric mean", value, at_least=bound)


def worst(run: Figures, group: str, workloads: Sequence[str], of: str, over: str, bound: float | None = None) -> Target:
    value, name = min((value, name) for name, value in speedups(run, workloads, of, over).items())
    return Target(f"{group}, worst: {name}", value, at_least=bound)


def against_hand(run: Figures, of: str, over: str) -> Candidates:
    """The default build has every target, and AVX2 one for its mean."""
    default = of == "unjag"
    yield partial(mean, run, "all jobs", ALL_JOBS, of, over, {"unjag": 1.3, "unjag-avx2": 1.1}.get(of))
    yield partial(worst, run, "all jobs but single", BATCH_JOBS, of, over, 0.8 if default else None)
    for workload, bound in {"single": 0.7, **FEATURE_BOUNDS, **WHOLE_JOBS}.items():
        yield partial(mean, run, workload, [workload], of, over, bound if default else None)


def formulas(run: Figures) -> Candidates:
    for workload in (*BATCHES, "sentence_flat", "passage_flat", "causal"):
        yield partial(faster, run, workload, ["unjag"], 0.9, "unjag-formulas")


def gain(run: Figures, earlier: Figures, workload: str) -> Target:
    """Each run is measured by its own hand loop, since the machine's speed changes between them."""
    return Target(workload, run.speedup(workload, NATIVE) / earlier.speedup(workload, NATIVE), at_least=1)


def faster(run: Figures, workload: str, others: list[str], bound: float | None, of: str = "unjag") -> Target:
    label = f"{workload}: {of}, times faster than {' and '.join(others)}"
    return Target(label, run.speedup(workload, *others, of=of), at_least=bound)


def over_reuse(run: Figures, workload: str) -> Target:
    return Target(f"{workload}: time over unjag's", run.speedup(workload, RETAINED), at_most=1.1)


def retained(run: Figures) -> Candidates:
    for workload in FIXED:
        bound = {"passage_fixed": 1.3, "llm_fixed": 2.5}.get(workload)
        yield partial(faster, run, workload, ["floor"], bound, RETAINED)
    for workload in ALL_JOBS:
        yield partial(over_reuse, run, workload)


def peers(run: Figures) -> Candidates:
    for workload in MAIN_WORKLOADS:
        yield partial(faster, run, workload, ["libtorch", "libtorch-jagged"], 4)
        yield partial(faster, run, workload, ["fbgemm"], None)
    for workload in ("query", "sentence", "passage", "llm"):
        yield partial(faster, run, workload, ["transformers"], 1000)
    for peer in ("datasets", "datasets-arrow"):
        yield partial(faster, run, "map", [peer], 50)
    for ours in ("unjag", "unjag-new-memory"):
        yield partial(faster, run, "packing", ["trl", "trl-whole-table"], 20, ours)
    yield partial(faster, run, "pack_plan", ["lightbinpack"], None, "best_fit")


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


def map_holds(run: Figures, name: str) -> Target:
    """The hand loop holds the data and no more."""
    held = partial(run.held, "scale_map_long_row")
    return Target(f"{name}: memory held by scale_map_long_row over its data", held(name) / held(NATIVE), at_most=3)


def scale(run: Figures) -> Candidates:
    for workload in ("query", "sentence", "passage"):
        yield partial(tenfold, run, workload)
    for packer in ("best_fit", "tightest"):
        # Ten times the rows; ten times the tokens; sixteen times the tokens and the capacity.
        for small, large, factor in (("1M", "10M", 10), ("1M_short", "1M", 1), ("1M", "1M_long", 1)):
            for growth in (time_growth, memory_growth):
                yield partial(growth, run, f"scale_packs_{small}", f"scale_packs_{large}", packer, factor)
    for job, planners in (("rules", ("in_order", "best_fit", "tightest")), ("widths", ("best_widths",))):
        for planner in planners:
            for growth in (time_growth, memory_growth):
                yield partial(growth, run, f"scale_{job}_1M", f"scale_{job}_10M", planner, 10)
    for policy in ("token_budget", "length_grouped", "balanced", "least_padding"):
        yield partial(like_sorting, run, policy)
    for job, small, large in (
        ("buckets", "10k", "100k"),
        ("empty", "30k", "300k"),
        ("windows", "5k", "50k"),
        ("origins", "300", "3k"),
    ):
        yield partial(time_growth, run, f"scale_{job}_{small}", f"scale_{job}_{large}", "unjag", 10)
    for name in ("unjag", "unjag-records"):
        yield partial(map_holds, run, name)
    yield partial(memory_growth, run, "scale_stream_10M", "scale_stream_100M", "unjag", 1)
    for workload in ("scale_loader", "scale_executor_pad", "scale_executor_map", "scale_executor_hash"):
        yield partial(faster, run, workload, ["one-thread"], None, "two-threads")


def measured(candidates: Iterable[Callable[[], Target]]) -> Iterator[Target]:
    for candidate in candidates:
        with suppress(KeyError):
            yield candidate()


def targets_of(results: Results, earlier: Results) -> dict[str, list[Target]]:
    """Those that this run has the figures for, under their headings."""
    run = Figures(results)
    sections = {
        **{f"{of}, times faster than {NATIVE}": against_hand(run, of, NATIVE) for of in PATHS},
        "unjag, times faster than the faster hand loop": against_hand(run, "unjag", "hand"),
        "unjag, times faster than in the earlier run": (partial(gain, run, Figures(earlier), name) for name in BATCHES),
        "A user's formulas": formulas(run),
        RETAINED: retained(run),
        "Peers": peers(run),
        "Scale": scale(run),
    }
    return {heading: targets for heading, section in sections.items() if (targets := list(measured(section)))}
