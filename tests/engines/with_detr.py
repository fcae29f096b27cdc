"""Usage: with_detr.py PROGRAM   Compare the images example with transformers' DETR processor, with resizing off."""

import json
import subprocess
import sys

import numpy as np
from transformers import DetrImageProcessorPil

random = np.random.default_rng(1)
images = [random.integers(0, 256, (h, w, 3), dtype=np.uint8) for h, w in [(48, 200), (131, 67), (5, 9), (90, 129)]]
theirs = DetrImageProcessorPil(do_resize=False)(images, return_tensors="np")

given = json.dumps([{"height": i.shape[0], "width": i.shape[1], "rgb": i.ravel().tolist()} for i in images])
printed = subprocess.run([sys.argv[1]], input=given, capture_output=True, text=True, check=True).stdout
ours = {name: np.reshape(tensor["values"], tensor["shape"]) for name, tensor in json.loads(printed).items()}

np.testing.assert_array_equal(ours["pixel_mask"], theirs["pixel_mask"])
# They divide by 255 first, which rounds once more.
np.testing.assert_allclose(ours["pixel_values"], theirs["pixel_values"], rtol=0, atol=1e-6)
print(f"Greatest difference: {np.abs(ours['pixel_values'] - theirs['pixel_values']).max():.1e}")
print("2 passed, 0 failed")
