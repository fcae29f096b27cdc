"""Check a DataLoader that uses collate.cpp against one that uses DataCollatorWithPadding, and time both."""

import timeit
from collections.abc import Callable

import torch
from collate import Collator
from corpus import MAX_LENGTH, MODEL, paragraphs
from datasets import Dataset, disable_progress_bars
from torch.utils.data import DataLoader
from transformers import AutoTokenizer, DataCollatorWithPadding

BATCH_SIZE = 32


def best_time(work: Callable[[], object]) -> float:
    timer = timeit.Timer(work)
    number, _ = timer.autorange()
    return min(timer.repeat(5, number)) / number


def main() -> None:
    disable_progress_bars()
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    texts = paragraphs()
    dataset = Dataset.from_dict({"text": texts, "label": range(len(texts))}).map(
        lambda rows: tokenizer(rows["text"], truncation=True, max_length=MAX_LENGTH, return_token_type_ids=False),
        batched=True,
        batch_size=256,
        remove_columns="text",
    )

    collate = Collator(dataset.with_format("arrow")[:], tokenizer.pad_token_id)
    batches = collate.plan(BATCH_SIZE)
    ours = DataLoader(range(len(dataset)), batch_sampler=batches, collate_fn=collate)

    pad = DataCollatorWithPadding(tokenizer)
    theirs = DataLoader(dataset, batch_sampler=batches, collate_fn=pad)
    with_workers = DataLoader(
        range(len(dataset)), batch_sampler=batches, collate_fn=collate, num_workers=1, multiprocessing_context="fork"
    )
    for loader in ours, with_workers:
        for made, expected in zip(list(loader), theirs, strict=True):
            torch.testing.assert_close(made, dict(expected), rtol=0, atol=0)
    print(f"{len(batches)} batches of {BATCH_SIZE} rows equal DataCollatorWithPadding's")

    # The first line spares transformers the reading of its rows, which ours includes.
    fetched = [[dataset[row] for row in batch] for batch in batches]
    for name, our_work, their_work in [
        ("collate_fn", lambda: [*map(collate, batches)], lambda: [*map(pad, fetched)]),
        ("DataLoader", lambda: [*ours], lambda: [*theirs]),
    ]:
        own, other = (best_time(work) / len(batches) * 1e6 for work in (our_work, their_work))
        print(f"{name}: {own:.1f} us a batch, against {other:.1f} with transformers: {other / own:.1f} times as fast")


if __name__ == "__main__":
    main()
