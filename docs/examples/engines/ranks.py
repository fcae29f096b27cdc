"""Usage: torchrun --standalone --nproc-per-node 2 ranks.py   Check that sharded plans cover a dataset."""

from collections import Counter

import torch
import torch.distributed as dist
from collate import Collator
from datasets import Dataset, Features, List, Value
from torch.utils.data import DataLoader

ROWS, BATCH_SIZE = 1000, 16  # 63 batches, which two ranks can't share equally


def run_epoch(collate: Collator, epoch: int, equal: bool) -> tuple[Counter[int], list[int]]:
    """Return how many rows were seen how often, and each rank's number of steps."""
    rank, world = dist.get_rank(), dist.get_world_size()
    seen, steps = torch.zeros(ROWS, dtype=torch.int64), torch.zeros(world, dtype=torch.int64)
    batches = collate.plan(BATCH_SIZE, epoch, rank, world, equal)
    for batch in DataLoader(range(ROWS), batch_sampler=batches, collate_fn=collate):
        assert torch.equal(batch["input_ids"][:, 0], batch["labels"])
        seen += torch.bincount(batch["labels"], minlength=ROWS)
        steps[rank] += 1
    dist.all_reduce(seen)
    dist.all_reduce(steps)
    return Counter(seen.tolist()), steps.tolist()


def main() -> None:
    dist.init_process_group("gloo")
    columns = {"input_ids": [[row] * (1 + row * 7 % 50) for row in range(ROWS)], "label": range(ROWS)}
    dataset = Dataset.from_dict(columns, Features(input_ids=List(Value("int32")), label=Value("int64")))
    collate = Collator(dataset.with_format("arrow")[:], pad_id=0)

    for epoch in range(2):
        times, steps = run_epoch(collate, epoch, equal=False)
        assert times == {1: ROWS} and min(steps) > 0, (times, steps)
        # For training, a repeated batch keeps the ranks in step.
        repeats, equal_steps = run_epoch(collate, epoch, equal=True)
        assert set(repeats) <= {1, 2} and repeats[2] < BATCH_SIZE * len(steps) and len(set(equal_steps)) == 1
        if dist.get_rank() == 0:
            print(f"epoch {epoch}: each row once in {steps} steps, or {repeats[2]} rows twice in {equal_steps}")
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
