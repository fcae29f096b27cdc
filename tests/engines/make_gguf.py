"""Usage: make_gguf.py FOLDER   Write a two-layer Llama and a BERT, with random weights."""

import sys
from pathlib import Path

import gguf
import numpy as np

VOCABULARY, WIDTH, HIDDEN, HEADS, LAYERS = 512, 64, 96, 2, 2
MATRICES = {f"attn_{part}": (WIDTH, WIDTH) for part in ("q", "k", "v", "output")}
MATRICES |= {"ffn_up": (HIDDEN, WIDTH), "ffn_down": (WIDTH, HIDDEN)}


def start(name, architecture, positions):
    writer = gguf.GGUFWriter(Path(sys.argv[1], f"{name}.gguf"), architecture)
    writer.add_context_length(positions)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(HIDDEN)
    writer.add_block_count(LAYERS)
    writer.add_head_count(HEADS)
    return writer


def finish(writer, shapes, layer, biased=False):
    shapes |= {f"blk.{number}.{name}": shape for number in range(LAYERS) for name, shape in layer.items()}
    random = np.random.default_rng(0)
    for name, shape in shapes.items():
        # Large enough that every token and position shows in the logits.
        values = np.ones(shape) if len(shape) == 1 else random.normal(0, shape[1] ** -0.5, shape)
        writer.add_tensor(f"{name}.weight", values.astype(np.float32))
        if biased and (name.startswith("blk") or len(shape) == 1):
            writer.add_tensor(f"{name}.bias", np.zeros(shape[0], np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


decoder = start("tiny", "llama", 256)
decoder.add_layer_norm_rms_eps(1e-5)
decoder.add_vocab_size(VOCABULARY)
decoder.add_tokenizer_model("none")
finish(
    decoder,
    {"token_embd": (VOCABULARY, WIDTH), "output": (VOCABULARY, WIDTH), "output_norm": (WIDTH,)},
    MATRICES | {"attn_norm": (WIDTH,), "ffn_norm": (WIDTH,), "ffn_gate": (HIDDEN, WIDTH)},
)

encoder = start("encoder", "bert", 24)
encoder.add_layer_norm_eps(1e-5)
encoder.add_causal_attention(False)
encoder.add_pooling_type(gguf.PoolingType.MEAN)
encoder.add_tokenizer_model("bert")
encoder.add_token_list([f"t{number}" for number in range(VOCABULARY)])
encoder.add_token_type_count(2)
finish(
    encoder,
    {
        "token_embd": (VOCABULARY, WIDTH),
        "token_types": (2, WIDTH),
        "position_embd": (24, WIDTH),
        "token_embd_norm": (WIDTH,),
    },
    MATRICES | {"attn_output_norm": (WIDTH,), "layer_output_norm": (WIDTH,)},
    biased=True,
)
