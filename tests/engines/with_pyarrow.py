"""Usage: with_pyarrow.py LIBRARY   Send pyarrow's data through round_trip.cpp, and compare what comes back."""

import ctypes
import gc
import itertools
import sys
import unittest

import numpy as np
import pyarrow as pa

library = ctypes.PyDLL(sys.argv[1])
library.array_round_trip.restype = library.stream_round_trip.restype = ctypes.c_char_p
ctypes.pythonapi.PyCapsule_GetPointer.restype = ctypes.c_void_p

ROWS = 11


def pointer(capsule, name):
    return ctypes.c_void_p(ctypes.pythonapi.PyCapsule_GetPointer(ctypes.py_object(capsule), name))


def through_array(batch, skipped=0):
    schema, array = batch.__arrow_c_array__()
    arguments = pointer(schema, b"arrow_schema"), pointer(array, b"arrow_array"), ctypes.c_size_t(skipped)
    if fault := library.array_round_trip(*arguments):
        raise ValueError(fault.decode())
    return pa.RecordBatch._import_from_c_capsule(schema, array)


def through_stream(chunks):
    stream, message = chunks.__arrow_c_stream__(), ctypes.create_string_buffer(200)
    if fault := library.stream_round_trip(pointer(stream, b"arrow_array_stream"), message, ctypes.c_size_t(200)):
        raise ValueError(fault.decode(), message.value.decode())
    return pa.RecordBatchReader._import_from_c_capsule(stream).read_all()


def sample(lists=pa.list_, string=None, **changed):
    """A column for each field of round_trip.cpp, and one that it doesn't ask for."""
    string, rows = string or pa.string(), range(ROWS)
    halves = pa.FixedSizeListArray.from_arrays(pa.array(np.arange(1 + 2 * ROWS, dtype=np.float16))[1:], 2)
    columns = {
        "unused": pa.nulls(ROWS),
        "input_ids": pa.array([[100 * r + i for i in range(r % 4)] for r in rows], lists(pa.int32())),
        "text": pa.array(["é" * (r % 3) + "x" * r for r in rows], string),
        "choices": pa.array([[[r, i][:i] for i in range(r % 4)] for r in rows], lists(lists(pa.int32()))),
        "words": pa.array([[str(r)[:i] for i in range(r % 4)] for r in rows], lists(string)),
        "flags": pa.array([[r * i % 3 == 1 for i in range(r)] for r in rows], lists(pa.bool_())),
        "image": pa.FixedShapeTensorArray.from_numpy_ndarray(np.arange(6 * ROWS, dtype=np.float32).reshape(-1, 2, 3)),
        "frames": pa.ListArray.from_arrays([r // 2 * 2 for r in range(ROWS + 1)], halves),
        "answer": pa.StructArray.from_arrays([pa.array(range(-2, ROWS + 1))[2:]], ["start"])[1:],
    }
    return pa.record_batch(columns | changed)


class RoundTrip(unittest.TestCase):
    def setUp(self):
        self.allocated = pa.total_allocated_bytes()

    def tearDown(self):
        gc.collect()
        self.assertEqual(pa.total_allocated_bytes(), self.allocated, "something was not released")

    def assert_same(self, back, given):
        back.validate(full=True)
        self.assertEqual(back.to_pydict(), pa.table(given).flatten().drop_columns("unused").to_pydict())

    def test_every_slice(self):
        for batch in sample(), sample(pa.large_list, pa.large_string()):
            for first, last in itertools.combinations_with_replacement(range(ROWS + 1), 2):
                self.assert_same(through_array(batch[first:last]), batch[first:last])
                self.assert_same(through_array(batch[:last], skipped=first), batch[first:last])

    def test_exported_types(self):
        types = through_array(sample()).schema
        self.assertEqual(types.field("input_ids").type, pa.large_list(pa.int32()))
        self.assertEqual(types.field("words").type, pa.large_list(pa.large_string()))
        self.assertEqual(types.field("image").type, pa.fixed_shape_tensor(pa.float32(), [2, 3]))
        self.assertEqual(types.field("frames").type, pa.large_list(pa.list_(pa.float16(), 2)))

    def test_values_are_shared_and_kept_alive(self):
        batch = sample(pa.large_list, pa.large_string())
        expected = {name: [b and b.address for b in batch[name].buffers()] for name in ("input_ids", "text", "choices")}
        back = through_array(batch)
        del batch
        self.assertGreater(pa.total_allocated_bytes(), self.allocated)
        self.assertEqual({name: [b and b.address for b in back[name].buffers()] for name in expected}, expected)
        self.assert_same(back, sample())

    def test_chunks(self):
        batch = sample()
        for parts in [batch[5:], batch[:0], batch[1:4], batch], []:
            table = pa.Table.from_batches(parts, batch.schema)
            self.assert_same(through_stream(table), table)

    def test_other_layouts_of_the_same_values(self):
        fixed = pa.array([[r, -r] for r in range(ROWS)], pa.list_(pa.int16(), 2))
        nested = pa.array(np.arange(6 * ROWS).reshape(-1, 2, 3).tolist(), pa.list_(pa.list_(pa.float32())))
        back = through_array(sample(input_ids=fixed, image=nested)[3:])
        self.assertEqual(back["input_ids"].to_pylist(), fixed[3:].to_pylist())
        self.assertEqual(back["image"], sample()["image"][3:])

    def test_views_and_dictionaries(self):
        encoded = sample()["text"].take([9, 2, 9] * 3 + [0, 10]).dictionary_encode()
        for batch in sample(string=pa.string_view()), sample(text=encoded):
            for first in range(ROWS + 1):
                self.assert_same(through_array(batch[first:]), batch[first:])

    def test_lists_that_are_all_empty(self):
        batch = sample(**dict.fromkeys(["input_ids", "choices", "words", "flags", "frames"], pa.array([[]] * ROWS)))
        self.assert_same(through_array(batch), batch)

    def test_a_chunk_for_each_row(self):
        table = pa.Table.from_batches([sample()[row : row + 1] for row in range(ROWS)] * 5)
        self.assert_same(through_stream(table), table)

    def test_nulls(self):
        for hole in None, [1, None]:
            batch = sample(input_ids=pa.array([[1]] * 9 + [hole, [2]], pa.list_(pa.int32())))
            with self.assertRaisesRegex(ValueError, "^field 'input_ids', row 7: a value is null$"):
                through_array(batch[2:])
            with self.assertRaisesRegex(ValueError, "field 'input_ids', row 18: a value is null"):
                through_stream(pa.Table.from_batches([batch[:9], batch]))
            self.assert_same(through_array(batch[10:]), batch[10:])

    def test_wrong_columns(self):
        cube = np.zeros((ROWS, 2, 3), np.float32)
        falling = np.array([0, 2, 1] + [2] * (ROWS - 2), np.int32)
        storage = pa.FixedShapeTensorArray.from_numpy_ndarray(cube).storage
        permuted = pa.fixed_shape_tensor(pa.float32(), [2, 3], permutation=[1, 0])
        for name, column, fault in [
            ("input_ids", pa.array([[1]] * ROWS), "the elements are int64, not int32"),
            ("input_ids", pa.ListArray.from_arrays(falling, pa.array([1, 2], pa.int32())), "row 1: the offsets fall"),
            ("text", sample()["text"].cast(pa.binary()), "the Arrow type is not"),
            ("image", pa.FixedShapeTensorArray.from_numpy_ndarray(cube.reshape(-1, 3, 2)), "the field's shape"),
            ("image", pa.ExtensionArray.from_storage(permuted, storage), "permuted"),
        ]:
            with self.assertRaisesRegex(ValueError, f"^field '{name}'.*{fault}"):
                through_array(sample(**{name: column}))

    def test_a_failing_stream(self):
        def batches():
            yield sample()
            raise OSError("the disk is gone")

        with self.assertRaisesRegex(ValueError, "the Arrow stream failed.*the disk is gone"):
            through_stream(pa.RecordBatchReader.from_batches(sample().schema, batches()))


result = unittest.main(argv=sys.argv[:1], exit=False).result
failed = len(result.failures) + len(result.errors)
print(f"{result.testsRun - failed} passed, {failed} failed")
sys.exit(not result.wasSuccessful())
