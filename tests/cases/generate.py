#!/usr/bin/env python3
"""Write conformance cases, taking each expected result from the peer library.

Usage: generate.py OUT_DIR SEED CASES_PER_OP
Needs transformers 5.17, tokenizers 0.23.3 (0.23.1 and 0.23.2 are reported to lose windows), datasets, torch and trl.
"""

import json
import random
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import datasets
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from trl.data_utils import pack_dataset

VOCAB = {"[PAD]": 0, "[CLS]": 1, "[SEP]": 2, "[UNK]": 3, **{str(i): i for i in range(4, 1000)}}
IGNORE = -100
SIDES = ["right", "left"]
# Lengths on both sides of every vector width.
LENGTHS = [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65]

# The inputs of one case, and the outputs that it wants.
Case = tuple[dict[str, Any], dict[str, Any]]


def core_tokenizer(specials: bool = False) -> Tokenizer:
    core = Tokenizer(models.WordLevel(VOCAB, "[UNK]"))
    core.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    if specials:
        core.post_processor = processors.TemplateProcessing(
            single="[CLS] $A [SEP]",
            pair="[CLS] $A [SEP] $B:1 [SEP]:1",
            special_tokens=[("[CLS]", 1), ("[SEP]", 2)],
        )
    return core


def padder(value: int = 0, side: str = "right") -> transformers.PreTrainedTokenizerFast:
    token = list(VOCAB)[value]
    return transformers.PreTrainedTokenizerFast(tokenizer_object=core_tokenizer(), pad_token=token, padding_side=side)


def tokens(rng: random.Random, length: int) -> list[int]:
    return [rng.randrange(4, 1000) for _ in range(length)]


def some_rows(rng: random.Random, empty: bool = False) -> list[list[int]]:
    lengths = rng.choice([LENGTHS[:8], LENGTHS]) + [0, 0] * empty
    return [tokens(rng, rng.choice(lengths)) for _ in range(rng.randint(1, 5))]


def words(ids: list[int]) -> list[str]:
    return [str(i) for i in ids]


def plain(batch: Mapping[str, torch.Tensor], *keys: str) -> dict[str, Any]:
    return {key: batch[key].tolist() for key in keys}


def pad(rng: random.Random) -> Case:
    rows = some_rows(rng, empty=True)
    value, side, multiple = rng.choice([0, 2]), rng.choice(SIDES), rng.choice([1, 1, 3, 8, 16])
    for row in rows:
        if row and rng.random() < 0.4:
            row[rng.choice([0, -1])] = value  # a real token that equals the pad value
    width = None
    if rng.random() < 0.3:
        width, multiple = max(map(len, rows)) + rng.randint(1, 9), 1
    batch = padder(value, side).pad(
        {"input_ids": rows},
        padding="max_length" if width else "longest",
        max_length=width,
        pad_to_multiple_of=multiple,
        return_tensors="pt",
    )
    ids, mask = batch["input_ids"].long(), batch["attention_mask"].long()
    return dict(rows=rows, value=value, side=side, width=width, multiple=multiple), {
        "input_ids": ids.tolist(),
        "attention_mask": mask.tolist(),
        "position_ids": (mask.cumsum(1) - 1).masked_fill(mask == 0, 0).tolist(),
    }


def frames(rng: random.Random) -> Case:
    dim, side = rng.choice([2, 3, 8]), rng.choice(SIDES)
    rows = [
        [[rng.randrange(-99, 99) / 4 for _ in range(dim)] for _ in range(rng.randint(1, 9))]
        for _ in range(rng.randint(1, 4))
    ]
    out = torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], True, -0.5, side)
    return dict(rows=rows, dim=dim, value=-0.5, side=side), {"frames": out.tolist()}


def seq2seq(rng: random.Random) -> Case:
    rows, multiple = some_rows(rng), rng.choice([1, 8])
    targets = [tokens(rng, rng.choice(LENGTHS[:11])) for _ in rows]
    collator = transformers.DataCollatorForSeq2Seq(padder(), pad_to_multiple_of=multiple)
    batch = collator([{"input_ids": row, "labels": target} for row, target in zip(rows, targets, strict=True)])
    return dict(rows=rows, targets=targets, multiple=multiple), plain(batch, "input_ids", "attention_mask", "labels")


def tags(rng: random.Random) -> Case:
    rows, side = some_rows(rng), rng.choice(SIDES)
    labels = [[rng.choice([IGNORE, 0, 1, 2]) for _ in row] for row in rows]
    collator = transformers.DataCollatorForTokenClassification(padder(side=side))
    batch = collator([{"input_ids": row, "labels": label} for row, label in zip(rows, labels, strict=True)])
    return dict(rows=rows, labels=labels, side=side), plain(batch, "input_ids", "labels")


def choices(rng: random.Random) -> Case:
    count = rng.randint(2, 4)
    rows = [[tokens(rng, rng.choice(LENGTHS[:8])) for _ in range(count)] for _ in range(rng.randint(1, 3))]
    batch = transformers.DataCollatorForMultipleChoice(padder())([{"input_ids": row, "label": 0} for row in rows])
    return dict(rows=rows), plain(batch, "input_ids", "attention_mask")


def flatten(rng: random.Random) -> Case:
    rows, start = some_rows(rng), rng.choice([0, 0, 2])
    collator = transformers.DataCollatorWithFlattening(
        return_flash_attn_kwargs=True, return_seq_idx=True, position_ids_start=start
    )
    batch = collator([{"input_ids": row} for row in rows])
    want = {key: batch[key][0].tolist() for key in ("input_ids", "labels", "position_ids", "seq_idx")}
    want |= {"cu_seqlens": batch["cu_seq_lens_q"].tolist(), "max_length": int(batch["max_length_q"])}
    return dict(rows=rows, start=start), want


def pair(rng: random.Random) -> Case:
    first, second = tokens(rng, rng.randint(1, 14)), tokens(rng, rng.randint(1, 14))
    strategy = rng.choice(["longest_first", "longest_first", "only_first", "only_second"])
    max_length, side = rng.randint(5, 24), rng.choice(SIDES)
    case = dict(first=first, second=second, max_length=max_length, strategy=strategy, side=side)
    core = core_tokenizer(specials=True)
    core.enable_truncation(max_length, strategy=strategy, direction=side)
    try:
        encoding = core.encode(words(first), words(second), is_pretokenized=True)
    except Exception as error:  # tokenizers raises the bare type
        if "Truncation error" not in str(error):
            raise
        return case, {"error": True, "code": "too_long"}
    return case, {"input_ids": encoding.ids, "token_type_ids": encoding.type_ids}


def windows(rng: random.Random) -> Case:
    rows = [tokens(rng, rng.randint(1, 30)) for _ in range(rng.randint(1, 3))]
    questions = [tokens(rng, rng.randint(1, 3)) for _ in rows] if rng.random() < 0.4 else None
    specials = bool(questions) or rng.random() < 0.5
    room = rng.randint(2, 12)
    overlap, side = rng.randrange(0, min(room, 5)), rng.choice(SIDES)
    max_length = room + (6 if questions else 2 * specials)
    core = core_tokenizer(specials)
    strategy = "only_second" if questions else "longest_first"
    core.enable_truncation(max_length, stride=overlap, strategy=strategy, direction=side)
    want: dict[str, Any] = {"input_ids": [], "source_row": []}
    for index, row in enumerate(rows):
        members = [questions[index], row] if questions else [row]
        head = core.encode(*map(words, members), is_pretokenized=True)
        for window in [head, *head.overflowing]:
            want["input_ids"].append(window.ids)
            want["source_row"].append(index)
    case = dict(rows=rows, questions=questions, specials=specials, max_length=max_length, overlap=overlap, side=side)
    return case, want


def pack(rng: random.Random) -> Case:
    capacity, strategy = rng.choice([4, 5, 8, 9, 16, 17, 33]), rng.choice(["bfd", "bfd", "bfd_split", "wrapped"])
    rows = [tokens(rng, rng.randint(1, rng.choice([capacity // 2, capacity + 5]))) for _ in range(rng.randint(1, 16))]
    packed = pack_dataset(datasets.Dataset.from_dict({"input_ids": rows}), capacity, strategy)
    return dict(rows=rows, capacity=capacity, strategy=strategy), packed.to_dict()


def main() -> None:
    out, seed, count = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
    datasets.disable_progress_bars()
    out.mkdir(parents=True, exist_ok=True)
    for make in (pad, frames, seq2seq, tags, choices, flatten, pair, windows, pack):
        rng = random.Random(f"{seed}/{make.__name__}")
        with open(out / f"{make.__name__}.jsonl", "w") as file:
            for _ in range(count):
                case, want = make(rng)
                print(json.dumps({"op": make.__name__, **case, "want": want}, separators=(",", ":")), file=file)


if __name__ == "__main__":
    main()
