#!/usr/bin/env python3
"""Write the cases for packing rules, scored windows and best widths, by the rules in README.md.

Usage: generate_plans.py OUT_DIR SEED CASES_PER_OP
"""

import itertools
import json
import random
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

IGNORE = -100
LENGTHS = [1, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 33]

# The inputs of one case, and the outputs that it wants.
Case = tuple[dict[str, Any], dict[str, Any]]


@dataclass
class Pack:
    documents: list[list[int]]
    room: int
    since: int  # when it got that room


def tokens(rng: random.Random, count: int) -> list[int]:
    return [rng.randint(4, 999) for _ in range(count)]


def limited(rng: random.Random) -> Case:
    capacity, most, strategy = rng.choice([5, 8, 16, 17]), rng.choice([1, 2, 3, 100]), rng.choice(["bfd", "in_order"])
    rows = [tokens(rng, rng.randint(1, rng.choice([2, capacity]))) for _ in range(rng.randint(1, 14))]
    packs: list[Pack] = []
    for time, row in enumerate(sorted(rows, key=len, reverse=True) if strategy == "bfd" else rows):
        open_packs = packs if strategy == "bfd" else packs[-1:]
        fits = [pack for pack in open_packs if pack.room >= len(row) and len(pack.documents) < most]
        if not fits:
            packs.append(Pack([], capacity, time))
        best = min(fits or packs[-1:], key=lambda pack: (pack.room, pack.since))
        best.documents.append(row)
        best.room, best.since = best.room - len(row), time
    want = dict(
        input_ids=[list(itertools.chain(*pack.documents)) for pack in packs],
        seq_lengths=[list(map(len, pack.documents)) for pack in packs],
    )
    return dict(rows=rows, capacity=capacity, max_documents=most, strategy=strategy), want


def scored(rng: random.Random) -> Case:
    rows, length = [tokens(rng, rng.choice(LENGTHS)) for _ in range(rng.randint(1, 3))], rng.choice([3, 5, 9])
    overlap, ids, labels = rng.randrange(length - 1), [], []
    for row in rows:
        for start in range(0, max(len(row) - overlap, 1), length - 1 - overlap):
            window, seen = row[start : start + length - 1], overlap * (start > 0)
            padding = length - 1 - len(window)
            ids.append([1, *window] + [0] * padding)
            labels.append([IGNORE] * (1 + seen) + window[seen:] + [IGNORE] * padding)
    return dict(rows=rows, max_length=length, overlap=overlap), dict(input_ids=ids, labels=labels)


def widths(rng: random.Random) -> Case:
    lengths = [round(rng.lognormvariate(3, 0.8)) + 1 for _ in range(rng.randint(1, 18))]
    count, multiple = rng.randint(1, 4), rng.choice([1, 1, 8])
    *lower, top = sorted({n + -n % multiple for n in lengths})
    choices = itertools.combinations(lower, min(count - 1, len(lower)))
    cells = min(sum(next(w for w in (*choice, top) if w >= n) for n in lengths) for choice in choices)
    return dict(lengths=lengths, count=count, multiple=multiple), dict(cells=cells)


def main() -> None:
    out, seed, count = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
    out.mkdir(parents=True, exist_ok=True)
    for make in (limited, scored, widths):
        rng = random.Random(f"{seed}/{make.__name__}")
        with open(out / f"{make.__name__}.jsonl", "w") as file:
            for _ in range(count):
                case, want = make(rng)
                print(json.dumps({"op": make.__name__, **case, "want": want}, separators=(",", ":")), file=file)


if __name__ == "__main__":
    main()
