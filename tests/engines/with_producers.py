"""Usage: with_producers.py LIBRARY   Import what each library emits by default through producers.cpp, and compare."""

import ctypes
import gc
import sys
import unittest

import datasets
import duckdb
import jax
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

library = ctypes.PyDLL(sys.argv[1])
library.copy_all.restype = library.copy_masks.restype = ctypes.c_char_p
library.pad_unversioned.restype = ctypes.pythonapi.PyCapsule_GetPointer.restype = ctypes.c_void_p
ctypes.pythonapi.PyCapsule_New.restype = ctypes.py_object
datasets.disable_progress_bars()

ROWS = range(40)
TOPICS = ["art", "a topic too long for a view", ""]
COLUMNS = {
    "input_ids": [[100 * r + i for i in range(r % 5)] for r in ROWS],
    "attention_mask": [[int(i != 3) for i in range(r % 5)] for r in ROWS],
    "word_ids": [[None, 0, 0, 1][: r % 5] for r in ROWS],
    "scores": [[r / 3] * (r % 3) for r in ROWS],
    "text": ["é" * (r % 11) + "x" * (r % 2) for r in ROWS],
    "words": [[str(r) * (5 * i) for i in range(r % 4)] for r in ROWS],
    "topic": [TOPICS[r * r % 7 % 3] for r in ROWS],
    "spans": [[] for _ in ROWS],
}
EXPECTED = COLUMNS | {
    "word_ids": [[-1 if word is None else word for word in row] for row in COLUMNS["word_ids"]],
    "scores": [np.float32(row).tolist() for row in COLUMNS["scores"]],
}


def address(stream):
    return ctypes.c_void_p(ctypes.pythonapi.PyCapsule_GetPointer(ctypes.py_object(stream), b"arrow_array_stream"))


def imported(rows, function=library.copy_all, narrow=True):
    """A stream that holds what was imported."""
    stream = rows.__arrow_c_stream__()
    if fault := function(address(stream), ctypes.c_bool(narrow)):
        raise ValueError(fault.decode())
    return pa.RecordBatchReader._import_from_c_capsule(stream)


def heap_in_use():
    """Arrow's buffers, and all that glibc has given out, which includes both sides' structs."""

    class Totals(ctypes.Structure):
        _fields_ = [(f"count_{i}", ctypes.c_size_t) for i in range(10)]

    gc.collect()
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = Totals
    totals = mallinfo()
    return totals.count_4 + totals.count_7 + pa.total_allocated_bytes()  # hblkhd and uordblks


class Producers(unittest.TestCase):
    def assert_imports(self, rows, order=ROWS):
        expected = {name: [column[r] for r in order] for name, column in EXPECTED.items()}
        self.assertEqual(imported(rows).read_all().to_pydict(), expected)

    def test_pyarrow(self):
        self.assert_imports(pa.table(COLUMNS))
        with self.assertRaisesRegex(ValueError, r"'input_ids': the elements are int64, not int32; \{.narrow = true\}"):
            imported(pa.table(COLUMNS), narrow=False)

    def test_polars(self):
        frame = pl.DataFrame(COLUMNS)
        for topic in pl.String, pl.Categorical, pl.Enum(TOPICS):
            self.assert_imports(frame.cast({"topic": topic}))
        self.assert_imports(frame.cast({"words": pl.List(pl.Categorical)})[7:30], ROWS[7:30])
        self.assert_imports(pl.concat([frame[20:], frame[:20]], rechunk=False), [*ROWS[20:], *ROWS[:20]])
        self.assert_imports(frame.reverse(), ROWS[::-1])

    def test_duckdb(self):
        with duckdb.connect() as database:
            database.register("given", pa.table(COLUMNS))
            self.assert_imports(database.sql("select * from given"))
            enum = f"topic::enum{tuple(TOPICS)} as topic, attention_mask::bool[] as attention_mask"
            for lossless in "false", "true":  # the second makes bool8
                database.sql(f"set arrow_lossless_conversion = {lossless}")
                self.assert_imports(database.sql(f"select * replace ({enum}) from given"))

    def test_pandas(self):
        frame = pd.DataFrame(COLUMNS)
        self.assert_imports(frame)
        self.assert_imports(frame.astype({"topic": "category"}).iloc[::-3], ROWS[::-3])

    def test_datasets(self):
        rows = datasets.Dataset.from_dict(COLUMNS)
        self.assert_imports(rows.with_format("arrow")[:])
        order = np.random.default_rng(0).permutation(ROWS).tolist()
        self.assert_imports(rows.select(order).with_format("arrow")[:], order)
        masks = imported(rows.data.table, library.copy_masks, narrow=False).read_all()["attention_mask"]
        self.assertEqual(masks.to_pylist(), COLUMNS["attention_mask"])

    def test_any_byte_of_bool8_but_zero_is_true(self):
        bytes_ = pa.ExtensionArray.from_storage(pa.bool8(), pa.array([-1, 0, 2], pa.int8()))
        ids = pa.array([[1, 2, 3]], pa.list_(pa.int32()))
        rows = pa.table({"input_ids": ids, "attention_mask": pa.ListArray.from_arrays([0, 3], bytes_)})
        masks = imported(rows, library.copy_masks, narrow=False).read_all()["attention_mask"]
        self.assertEqual(masks.to_pylist(), [[True, False, True]])

    def test_a_shuffled_dataset_holds_less_than_twice_its_data(self):
        ids = np.arange(100_000 * 32, dtype=np.int32).reshape(-1, 32)
        offsets = np.arange(0, ids.size + 1, 32)
        columns = {"input_ids": ids, "attention_mask": np.ones(ids.shape, np.int8)}
        table = pa.table({name: pa.ListArray.from_arrays(offsets, cells.ravel()) for name, cells in columns.items()})
        shuffled = datasets.Dataset(table).shuffle(seed=0).with_format("arrow")[:]
        self.assertEqual(shuffled["input_ids"].num_chunks, len(ids))
        before = heap_in_use()
        back = imported(shuffled, library.copy_masks)
        held = heap_in_use() - before
        print(f"{table.nbytes:,} bytes in {len(ids):,} chunks hold {held:,}")
        self.assertLess(held, 2 * table.nbytes)
        self.assertTrue(back.read_all()["input_ids"].equals(shuffled["input_ids"].cast(pa.large_list(pa.int32()))))

    def test_jax_takes_the_unversioned_struct(self):
        class Exported:
            def __dlpack_device__(self):
                return 1, 0

            def __dlpack__(self, **_):
                stream = pa.table({"input_ids": pa.array([[1, 2], [3]], pa.list_(pa.int32()))}).__arrow_c_stream__()
                tensor = ctypes.c_void_p(library.pad_unversioned(address(stream)))
                return ctypes.pythonapi.PyCapsule_New(tensor, b"dltensor", None)

        self.assertEqual(jax.numpy.from_dlpack(Exported()).tolist(), [[1, 2], [3, 0]])


result = unittest.main(argv=sys.argv[:1], exit=False).result
failed = len(result.failures) + len(result.errors)
print(f"{result.testsRun - failed} passed, {failed} failed")
sys.exit(not result.wasSuccessful())
