#!/usr/bin/env python3
"""Usage: generate_features.py OUT_DIR SEED CASES_PER_OP   Write cases for speech, vision, graphs and 16-bit floats.

The answers are model-derived: NumPy applies the rules in README.md.
"""

import itertools
import json
import random
import sys
from pathlib import Path
from typing import Any

import numpy as np

Case = tuple[dict[str, Any], dict[str, Any]]


def failure(code: str) -> dict[str, Any]:
    return {"error": True, "code": code}


def round_up(size: int, multiple: int) -> int:
    return size + -size % multiple


def features(rng: random.Random) -> Case:
    dim, multiple = rng.choice([1, 2, 3, 4, 7, 16, 33]), rng.choice([1, 4])
    lengths = [rng.choice([0, 1, 5, 17, 70]) for _ in range(rng.randint(0, 2))] + [rng.randint(1, 9)]
    rows = [[[rng.randint(-400, 400) / 8 for _ in range(dim)] for _ in range(length)] for length in lengths]
    mean, stddev = [rng.randint(-8, 8) / 2 for _ in range(dim)], [rng.randint(1, 12) / 4 for _ in range(dim)]
    steps = {"scale": rng.randint(1, 9) / 4, "zero_point": rng.randint(-128, 127)} if rng.random() < 0.5 else None
    case = {"rows": rows, "dim": dim, "mean": mean, "stddev": stddev, "quantize": steps, "multiple": multiple}
    case["channels_first"] = rng.random() < 0.5
    if rng.random() < 0.1:
        rows[-1][0].pop()
        return case, failure("wrong_shape")
    values = np.zeros((len(rows), round_up(max(lengths), multiple), dim), np.float32)
    for line, row in zip(values, rows, strict=True):
        frames = np.array(row, np.float32).reshape(-1, dim)
        line[: len(row)] = (frames - np.array(mean, np.float32)) / np.array(stddev, np.float32)
    if steps:
        values = np.clip(np.rint(values / np.float32(steps["scale"])) + steps["zero_point"], -128, 127)
    return case, {"values": (values.swapaxes(1, 2) if case["channels_first"] else values).tolist()}


def images(rng: random.Random) -> Case:
    channels, multiple = rng.randint(1, 5), rng.choice([1, 2, 8])
    sizes = [(rng.randint(1, 4), rng.choice([1, 3, 17, 65])) for _ in range(rng.randint(1, 3))]
    given = [{"height": h, "width": w, "pixels": list(rng.randbytes(h * w * channels))} for h, w in sizes]
    grid = [round_up(max(axis), multiple) for axis in zip(*sizes, strict=True)]
    values, mask = np.zeros((len(sizes), *grid, channels), int), np.zeros((len(sizes), *grid), int)
    for row, (h, w) in enumerate(sizes):
        values[row, :h, :w] = np.array(given[row]["pixels"]).reshape(h, w, channels)
        mask[row, :h, :w] = 1
    want = {"pixel_values": np.moveaxis(values, 3, 1).tolist(), "pixel_mask": mask.tolist()}
    return {"images": given, "channels": channels, "multiple": multiple}, want


def graphs(rng: random.Random) -> Case:
    nodes = [rng.choice([0, 1, 3, 30]) for _ in range(rng.randint(1, 5))]
    edges = [[rng.choices(range(count), k=2) for _ in range(rng.randint(0, 2 * count))] for count in nodes]
    case = {"nodes": nodes, "edges": edges}
    if rng.random() < 0.1:
        edges[-1].append([0, rng.choice([-1, nodes[-1]])])
        return case, failure("out_of_range")
    starts = [0, *itertools.accumulate(nodes)]
    index = [[starts[graph] + edge[end] for graph, own in enumerate(edges) for edge in own] for end in range(2)]
    return case, {"edge_index": index, "batch": np.repeat(range(len(nodes)), nodes).tolist(), "ptr": starts}


def half(rng: random.Random) -> Case:
    name = rng.choice(["float16", "bfloat16"])
    exponents = range(100, 144) if name == "float16" else range(255)
    # Clearing some low bits makes ties.
    fractions = [rng.getrandbits(23) & -1 << rng.choice([0, 12, 15]) for _ in range(rng.choice([1, 7, 16, 40]))]
    bits = [rng.getrandbits(1) << 31 | rng.choice(exponents) << 23 | fraction for fraction in fractions]
    if name == "float16":
        with np.errstate(over="ignore"):
            result = np.array(bits, np.uint32).view(np.float32).astype(np.float16).view(np.uint16).tolist()
    else:
        result = [round(one / 0x10000) for one in bits]
    overflows = any(one & 0x7FFF == (0x7C00 if name == "float16" else 0x7F80) for one in result)
    return {"type": name, "bits": bits}, failure("narrowing") if overflows else {"result": result}


def main() -> None:
    out, seed, count = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
    out.mkdir(parents=True, exist_ok=True)
    for make in (features, images, graphs, half):
        rng = random.Random(f"{seed}/{make.__name__}")
        with (out / f"{make.__name__}.jsonl").open("w") as file:
            for case, want in (make(rng) for _ in range(count)):
                print(json.dumps({"op": make.__name__, **case, "want": want}, separators=(",", ":")), file=file)


if __name__ == "__main__":
    main()
