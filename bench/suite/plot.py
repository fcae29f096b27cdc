"""Draws the main workloads as SVG. As a script: plot.py RESULTS.json > CHART.svg"""

import io
import sys
from pathlib import Path
from typing import Any

from results import MAIN_WORKLOADS, Result, Results, duration, figure, saved_results

SHOWN = (
    "floor",
    "unjag",
    "hand",
    "xtensor",
    "vectors",
    "libtorch",
    "libtorch-jagged",
    "fbgemm",
    "mlx-data",
    "transformers",
)
LABELS = {"floor": "memset", "hand": "hand loop"}
COLOURS = {"unjag": "#1f6feb", "floor": "#d0d7de", "hand": "#e09132"}
COLUMNS = 3
LONGEST = 8  # bars are linear, and cut at this many times the library's


def draw_panel(axes: Any, ours: Result, shown: list[Result], slots: int) -> None:
    ratios = [one.ns_per_batch / ours.ns_per_batch for one in shown]
    bars = axes.barh(
        [LABELS.get(one.implementation, one.implementation) for one in shown],
        [min(ratio, LONGEST) for ratio in ratios],
        color=[COLOURS.get(one.implementation, "#8c959f") for one in shown],
        hatch=["//" * (ratio > LONGEST) for ratio in ratios],
        edgecolor="white",
    )
    labels = [
        duration(one.ns_per_batch).replace("us", "\N{MICRO SIGN}s")
        + ("" if one is ours else f" ({figure(ratio)}\N{MULTIPLICATION SIGN})")
        for one, ratio in zip(shown, ratios, strict=True)
    ]
    axes.bar_label(bars, labels, padding=3)
    axes.set_title(ours.workload, loc="left", weight="bold")
    axes.set(xlim=(0, 2 * LONGEST), ylim=(slots - 0.5, -0.5), xticks=[], frame_on=False)
    axes.tick_params(length=0)


def chart(results: Results) -> str:
    from matplotlib import rc_context  # only --plot installs it
    from matplotlib.figure import Figure

    panels = [
        (results[workload, "unjag"], [results[workload, name] for name in SHOWN if (workload, name) in results])
        for workload in MAIN_WORKLOADS
        if (workload, "unjag") in results
    ]
    if not panels:
        sys.exit(f"The chart needs unjag's time for one of {', '.join(MAIN_WORKLOADS)}.")
    slots, rows = max(len(shown) for _, shown in panels), -(-len(panels) // COLUMNS)
    svg = io.StringIO()
    # Text stays text, and the same results give the same file.
    with rc_context({"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "unjag"}):
        page = Figure(figsize=(10.5, 0.6 + rows * 0.2 * (slots + 2)), layout="constrained")
        page.suptitle(
            "Time to write one batch of int64 ids and mask\n"
            "Medians, and multiples of unjag's. Shorter is better; striped bars are cut short."
        )
        for place, (ours, shown) in enumerate(panels, 1):
            draw_panel(page.add_subplot(rows, COLUMNS, place), ours, shown, slots)
        page.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()


if __name__ == "__main__":
    sys.stdout.buffer.write(chart(saved_results(Path(sys.argv[1]))).encode())
