"""Each Python peer in its fastest documented use, from its natural input. Making that input is not timed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import datasets
import lightbinpack
import numpy as np
import pyarrow as pa
import tokenizers
import transformers
from trl import pack_dataset

CLS, SEP = 101, 102

datasets.disable_progress_bars()
datasets.disable_caching()
transformers.logging.set_verbosity_error()


@dataclass(frozen=True)
class Sample:
    values: Any
    offsets: Any
    batches: Any  # the rows of each
    capacity: int

    def rows(self) -> list[Any]:
        return list(np.split(self.values, self.offsets[1:-1]))

    def dataset(self) -> Any:
        """In memory, as int32."""
        return datasets.Dataset(pa.table({"input_ids": pa.ListArray.from_arrays(self.offsets, self.values)}))


@dataclass(frozen=True)
class Peer:
    step: Callable[[list[int]], Any]  # makes a batch of these rows
    shown: Callable[[Any], tuple[Any, Any]]  # its two tensors, as the C++ implementations lay them out


def ids_and_mask(batch: Any) -> tuple[Any, Any]:
    return batch["input_ids"], batch["attention_mask"]


def transformers_collator(sample: Sample) -> Peer:
    """From Python lists to NumPy arrays, which is faster than to torch tensors."""
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({"[PAD]": 0}, unk_token="[PAD]"))
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words, pad_token="[PAD]")
    collate = transformers.DataCollatorWithPadding(tokenizer, return_tensors="np")
    rows = [{"input_ids": row.tolist()} for row in sample.rows()]
    return Peer(lambda picked: collate([rows[row] for row in picked]), ids_and_mask)


def mlx_buffer(sample: Sample) -> Peer:
    """From a buffer of int64 rows, each with a mask of ones to pad."""
    import mlx.data

    rows = mlx.data.buffer_from_vector(
        [{"input_ids": row.astype(np.int64), "attention_mask": np.ones(len(row), np.int64)} for row in sample.rows()]
    )
    return Peer(lambda picked: rows.perm(picked).batch(len(picked))[0], ids_and_mask)


def running_total(lengths: Any, dtype: Any) -> Any:
    return np.concatenate([[0], np.cumsum(lengths)]).astype(dtype)


def values_and_offsets(dataset: Any) -> tuple[Any, Any]:
    column = dataset.data.column("input_ids").combine_chunks()
    return column.flatten().to_numpy(), running_total(column.value_lengths(), np.int64)


def datasets_map(sample: Sample) -> Peer:
    """A batched function of Python lists: how `map` is nearly always used."""
    dataset = sample.dataset()

    def add(rows: dict[str, Any]) -> dict[str, Any]:
        return {"input_ids": [[CLS, *row, SEP] for row in rows["input_ids"]]}

    return Peer(lambda _: dataset.map(add, batched=True, new_fingerprint="added"), values_and_offsets)


def datasets_map_arrow(sample: Sample) -> Peer:
    """The function is given Arrow buffers and does the work in NumPy, with no Python object for a row or a token."""
    dataset = sample.dataset().with_format("arrow")

    def add(rows: Any) -> Any:
        column = rows["input_ids"].combine_chunks()
        offsets = running_total(column.value_lengths().to_numpy() + 2, np.int32)
        values, kept = np.empty(offsets[-1], np.int32), np.ones(offsets[-1], bool)
        for places, special in ((offsets[:-1], CLS), (offsets[1:] - 1, SEP)):
            values[places], kept[places] = special, False
        values[kept] = column.flatten().to_numpy()
        return pa.table({"input_ids": pa.ListArray.from_arrays(offsets, values)})

    return Peer(lambda _: dataset.map(add, batched=True, new_fingerprint="added"), values_and_offsets)


def trl_pack(sample: Sample, chunk_rows: int | None) -> Peer:
    """Packs each chunk by itself, so only the whole table gives as few packs as the C++ implementations."""
    dataset = sample.dataset()

    def shown(packs: Any) -> tuple[Any, Any]:
        lengths = packs.data.column("seq_lengths").combine_chunks().flatten()
        return values_and_offsets(packs)[0], running_total(lengths, np.int32)

    options = {"batch_size": chunk_rows, "new_fingerprint": "packed"}
    return Peer(lambda _: pack_dataset(dataset, sample.capacity, "bfd", options), shown)


def lightbinpack_plan(sample: Sample) -> Peer:
    """Best-fit decreasing for integer lengths, on one thread. It writes no tokens, so it is compared with a plan."""
    lengths = np.diff(sample.offsets).tolist()

    def shown(packs: list[list[int]]) -> tuple[Any, Any]:
        return np.array([sum(lengths[row] for row in pack) for pack in packs], np.int64), np.empty(0)

    return Peer(lambda _: lightbinpack.obfd(lengths, sample.capacity), shown)


PEERS: dict[str, dict[str, Callable[[Sample], Peer]]] = {
    "pad": {"transformers": transformers_collator, "mlx-data": mlx_buffer},
    "add_specials": {"datasets": datasets_map, "datasets-arrow": datasets_map_arrow},
    "plan_packs": {"lightbinpack": lightbinpack_plan},
    "pack_table": {"trl": partial(trl_pack, chunk_rows=1000), "trl-whole-table": partial(trl_pack, chunk_rows=None)},
}
