"""Usage: with_ncnn.py LIBRARY   Fill an ncnn.Mat whose channels lie apart, and run a layer on it."""

import ctypes
import sys

import ncnn
import numpy as np

HEIGHT, WIDTH = 7, 9
pixels = np.random.default_rng(0).integers(0, 256, (HEIGHT, WIDTH, 3), dtype=np.uint8)
theirs = ncnn.Mat.from_pixels(pixels, ncnn.Mat.PixelType.PIXEL_RGB, WIDTH, HEIGHT)
theirs.substract_mean_normalize([10, 20, 30], [1 / 2, 1 / 4, 1 / 8])

ours = ncnn.Mat(WIDTH, HEIGHT, 3)
assert ours.cstep > HEIGHT * WIDTH
write = ctypes.CDLL(sys.argv[1]).write_picture
write.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_size_t, ctypes.c_void_p, ctypes.c_ssize_t]
write.restype = ctypes.c_bool
assert write(pixels.ctypes.data, HEIGHT, WIDTH, ours.numpy().ctypes.data, ours.cstep)
np.testing.assert_array_equal(ours.numpy(), theirs.numpy())

with ncnn.Net() as net:
    net.opt.use_fp16_storage = net.opt.use_bf16_storage = False
    net.load_param_mem("7767517\n2 2\nInput in 0 1 image\nPooling mean 1 1 image means 0=1 4=1\n")
    net.load_model(ncnn.DataReader())
    with net.create_extractor() as run:
        run.input("image", ours)
        means = np.array(run.extract("means")[1])
np.testing.assert_allclose(means, (pixels.mean((0, 1)) - [10, 20, 30]) / [2, 4, 8], rtol=1e-5)
print("2 passed, 0 failed")
