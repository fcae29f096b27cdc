"""Usage: with_bags.py PROGRAM   Give flat lists of lists to EmbeddingBag, and compare with each list alone."""

import json
import random
import subprocess
import sys

import torch

SAMPLES, FEATURES, IDS = 7, 5, 100
draw = random.Random(0)
samples = [[draw.choices(range(IDS), k=draw.randrange(5)) for _ in range(FEATURES)] for _ in range(SAMPLES)]
printed = subprocess.run([sys.argv[1]], input=json.dumps(samples), capture_output=True, text=True, check=True).stdout

bag = torch.nn.EmbeddingBag(IDS, 8, mode="sum", include_last_offset=True)
alone = torch.stack([torch.stack([bag.weight[ids].sum(0) for ids in sample]) for sample in samples])
for order, expected in {"by_row": alone, "by_list": alone.transpose(0, 1)}.items():
    ours = {name: torch.tensor(values) for name, values in json.loads(printed)[order].items()}
    torch.testing.assert_close(bag(ours["values"], ours["offsets"]), expected.flatten(0, 1))
    assert torch.equal(ours["lengths"], ours["offsets"].diff())
print("2 passed, 0 failed")
