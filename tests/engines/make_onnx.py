"""Usage: make_onnx.py FOLDER   Write the models that onnxruntime.cpp runs."""

import math
import random
import sys
from pathlib import Path

import onnx
import onnx.parser


def weights(name, *shape):
    draw = random.Random(name)
    return f"float{list(shape)} {name} = {{{', '.join(f'{draw.gauss(0, 0.5):.3f}' for _ in range(math.prod(shape)))}}}"


GRAPHS = {
    # The inputs are not in the collator's order, and one has a default.
    "masked": """(bool[B, L] attention_mask, int64[B, L] input_ids, int64[1] fill = {-1}) => (int64[B, L] out) {
        out = Where(attention_mask, input_ids, fill) }""",
    "int32": "(int32[B, L] input_ids) => (int32[B, L] out) { out = Identity(input_ids) }",
    "flat": "(int64[N] input_ids) => (int64[N] out) { out = Identity(input_ids) }",
    "wide": "(int64[B, 8] input_ids) => (int64[B, 8] out) { out = Identity(input_ids) }",
    "mixed": """(int32[B, L] input_ids, float[B, L] attention_mask) => (int32[B, L] out) {
        mask = Cast<to = 6>(attention_mask) out = Add(input_ids, mask) }""",
    "renamed": "(int32[2, 4] tokens, int32[2, 4] places) => (int32[2, 4] out) { out = Add(tokens, places) }",
    "text": "(string[B] input_ids) => (string[B] out) { out = Identity(input_ids) }",
    "half": "(float16[] weight) => (float[] out) { out = Cast<to = 1>(weight) }",
    # How far the steps are from the runtime's own.
    "quantized": """(float[B, T, C] mel, int8[B, C, T] steps) => (int32[B, C, T] out)
        <float scale = {0.1}, int8 zero = {11}> {
        own = QuantizeLinear(mel, scale, zero)
        planes = Transpose<perm = [0, 2, 1]>(own)
        theirs = Cast<to = 6>(planes)
        ours = Cast<to = 6>(steps)
        out = Sub(ours, theirs) }""",
    # Two recurrent layers over the mean of what an agent sees, and then the best of its legal actions.
    "policy": f"""(float[B, 3, 3] seen, float[B, 3] seen_mask, float[B, 5] legal, float[2, B, 8] state)
        => (int64[B] action, float[2, B, 8] next_state)
        <{weights("w0", 1, 24, 3)}, {weights("r0", 1, 24, 8)}, {weights("w1", 1, 24, 8)}, {weights("r1", 1, 24, 8)},
         {weights("head", 8, 5)}, int64[1] first = {{0}}, int64[1] second = {{1}}, int64[1] third = {{2}}> {{
        cells = Unsqueeze(seen_mask, third)
        masked = Mul(seen, cells)
        total = ReduceSum(masked, second)
        count = ReduceSum(cells, second)
        mean = Div(total, count)
        step = Transpose<perm = [1, 0, 2]>(mean)
        old0, old1 = Split<axis = 0, num_outputs = 2>(state)
        all0, new0 = GRU<hidden_size = 8>(step, w0, r0, "", "", old0)
        all1, new1 = GRU<hidden_size = 8>(new0, w1, r1, "", "", old1)
        next_state = Concat<axis = 0>(new0, new1)
        top = Squeeze(new1, first)
        scores = MatMul(top, head)
        barred = Log(legal)
        allowed = Add(scores, barred)
        action = ArgMax<axis = 1, keepdims = 0>(allowed) }}""",
    "optional": "(optional(int64[B, L]) input_ids) => (bool out) { out = OptionalHasElement(input_ids) }",
}

for name, graph in GRAPHS.items():
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["" : 18]> model {graph}')
    onnx.save(model, Path(sys.argv[1], f"{name}.onnx"))
