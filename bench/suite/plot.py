"""Draws the main workloads as SVG. As a script: plot.py RESULTS.json > CHART.svg"""

import sys
from collections.abc import Iterator
from pathlib import Path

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
COLUMNS, PANEL, MARGIN, NAMES, BARS, LINE = 3, 320, 16, 96, 110, 19
LONGEST = 8  # bars are linear, and cut at this many times the library's


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{words}</text>'


def panel(x: float, y: float, ours: Result, shown: list[Result]) -> Iterator[str]:
    yield text(x, y, ours.workload, 'font-weight="bold" font-size="14"')
    for one in shown:
        y += LINE
        ratio = one.ns_per_batch / ours.ns_per_batch
        length = BARS * min(ratio, LONGEST) / LONGEST
        point = 7 if ratio > LONGEST else 0
        colour = COLOURS.get(one.implementation, "#8c959f")
        yield text(x + NAMES - 6, y, LABELS.get(one.implementation, one.implementation), 'text-anchor="end"')
        yield f'<path d="M{x + NAMES} {y - 11}h{length:.1f}l{point} 7l{-point} 7H{x + NAMES}z" fill="{colour}"/>'
        label = duration(one.ns_per_batch).replace("us", "\N{MICRO SIGN}s")
        if one is not ours:
            label += f' <tspan fill="#57606a">({figure(ratio)}\N{MULTIPLICATION SIGN})</tspan>'
        yield text(x + NAMES + length + point + 4, y, label)


def chart(results: Results) -> str:
    panels = [
        (results[workload, "unjag"], [results[workload, name] for name in SHOWN if (workload, name) in results])
        for workload in MAIN_WORKLOADS
        if (workload, "unjag") in results
    ]
    if not panels:
        sys.exit(f"The chart needs unjag's time for one of {', '.join(MAIN_WORKLOADS)}.")
    step = LINE * (max(len(shown) for _, shown in panels) + 2)
    width, height = COLUMNS * PANEL + 2 * MARGIN, 60 + step * -(-len(panels) // COLUMNS)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
        ' font-family="Helvetica, Arial, sans-serif" font-size="12" fill="#1f2328">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
        text(MARGIN, 26, "Time to write one batch of int64 ids and mask", 'font-weight="bold" font-size="16"'),
        text(MARGIN, 44, "Medians, and multiples of unjag's. Shorter is better; pointed bars are cut short."),
    ]
    for index, (ours, shown) in enumerate(panels):
        parts += panel(MARGIN + PANEL * (index % COLUMNS), 76 + step * (index // COLUMNS), ours, shown)
    return "\n".join([*parts, "</svg>", ""])


if __name__ == "__main__":
    sys.stdout.buffer.write(chart(saved_results(Path(sys.argv[1]))).encode())
