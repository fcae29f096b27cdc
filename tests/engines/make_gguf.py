"""Usage: make_gguf.py FILE   Write a two-layer Llama with random weights and no tokenizer."""

import sys

import gguf
import numpy as np

VOCABULARY, WIDTH, HIDDEN, HEADS, LAYERS = 512, 64, 96, 2, 2

writer = gguf.GGUFWriter(sys.argv[1], "llama")
writer.add_context_length(256)
writer.add_embedding_length(WIDTH)
writer.add_feed_forward_length(HIDDEN)
writer.add_block_count(LAYERS)
writer.add_head_count(HEADS)
writer.add_layer_norm_rms_eps(1e-5)
writer.add_vocab_size(VOCABULARY)
writer.add_tokenizer_model("none")

shapes = {"token_embd": (VOCABULARY, WIDTH), "output": (VOCABULARY, WIDTH), "output_norm": (WIDTH,)}
layer = {f"attn_{part}": (WIDTH, WIDTH) for part in ("q", "k", "v", "output")}
layer |= {"attn_norm": (WIDTH,), "ffn_norm": (WIDTH,)}
layer |= {"ffn_gate": (HIDDEN, WIDTH), "ffn_up": (HIDDEN, WIDTH), "ffn_down": (WIDTH, HIDDEN)}
shapes |= {f"blk.{number}.{name}": shape for number in range(LAYERS) for name, shape in layer.items()}

random = np.random.default_rng(0)
for name, shape in shapes.items():
    # Large enough that every token and position shows in the logits.
    values = np.ones(shape) if len(shape) == 1 else random.normal(0, shape[1] ** -0.5, shape)
    writer.add_tensor(f"{name}.weight", values.astype(np.float32))

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
