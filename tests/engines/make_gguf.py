"""Usage: make_gguf.py FOLDER   Write two-layer models of several architectures, with random weights."""

import sys
from pathlib import Path

import gguf
import numpy as np

VOCABULARY, WIDTH, HIDDEN, HEADS, LAYERS = 512, 64, 96, 2, 2
MATRICES = {f"attn_{part}": (WIDTH, WIDTH) for part in ("q", "k", "v", "output")}
MATRICES |= {"ffn_up": (HIDDEN, WIDTH), "ffn_down": (WIDTH, HIDDEN)}


def start(name, architecture, positions, heads=HEADS):
    writer = gguf.GGUFWriter(Path(sys.argv[1], f"{name}.gguf"), architecture)
    writer.add_context_length(positions)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(HIDDEN)
    writer.add_block_count(LAYERS)
    writer.add_head_count(heads)
    return writer


def start_decoder(name, architecture, positions=256, heads=HEADS):
    writer = start(name, architecture, positions, heads)
    writer.add_layer_norm_eps(1e-5)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_vocab_size(VOCABULARY)
    writer.add_tokenizer_model("none")
    return writer


def add_state_space(writer):
    writer.add_ssm_conv_kernel(4)
    writer.add_ssm_inner_size(2 * WIDTH)
    writer.add_ssm_state_size(16)
    writer.add_ssm_time_step_rank(4)


def blocks(*layers, prefix=""):
    """The tensors of each layer; one description stands for all of them."""
    layers *= LAYERS // len(layers)
    return {f"{prefix}blk.{at}.{name}": shape for at, layer in enumerate(layers) for name, shape in layer.items()}


def finish(writer, shapes, biased=False):
    random = np.random.default_rng(0)
    for name, shape in shapes.items():
        # Large enough that every token and position shows in the logits.
        values = np.ones(shape) if len(shape) == 1 else random.normal(0, shape[1] ** -0.5, shape)
        if name.endswith("ssm_a"):
            values = -abs(values)  # so that the state decays
        bare = name.endswith(("ssm_a", "ssm_d", ".bias"))
        writer.add_tensor(name if bare else f"{name}.weight", values.astype(np.float32))
        if biased and (name.startswith("blk") or len(shape) == 1):
            writer.add_tensor(f"{name}.bias", np.zeros(shape[0], np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


ENDS = {"token_embd": (VOCABULARY, WIDTH), "output": (VOCABULARY, WIDTH), "output_norm": (WIDTH,)}
NORMS = {"attn_norm": (WIDTH,), "ffn_norm": (WIDTH,)}
FEED_FORWARD = NORMS | {"ffn_up": (HIDDEN, WIDTH), "ffn_down": (WIDTH, HIDDEN)}
GATE = {"ffn_gate": (HIDDEN, WIDTH)}
FUSED = FEED_FORWARD | {"attn_qkv": (3 * WIDTH, WIDTH), "attn_output": (WIDTH, WIDTH)}
STATE_SPACE = {
    "attn_norm": (WIDTH,),
    "ssm_in": (4 * WIDTH, WIDTH),
    "ssm_conv1d": (2 * WIDTH, 4),
    "ssm_conv1d.bias": (2 * WIDTH,),
    "ssm_x": (4 + 2 * 16, 2 * WIDTH),
    "ssm_dt": (2 * WIDTH, 4),
    "ssm_dt.bias": (2 * WIDTH,),
    "ssm_a": (2 * WIDTH, 16),
    "ssm_d": (2 * WIDTH,),
    "ssm_out": (WIDTH, 2 * WIDTH),
}

finish(start_decoder("tiny", "llama"), ENDS | blocks(MATRICES | NORMS | GATE))

for learnt in ("gpt2", "starcoder", "mpt"):
    table = {"position_embd": (24, WIDTH)}
    finish(start_decoder(learnt, learnt, 24), ENDS | table | blocks(FUSED), biased=learnt != "mpt")

alibi = start_decoder("alibi", "mpt", 24)
alibi.add_max_alibi_bias(8.0)
finish(alibi, ENDS | blocks(FUSED))

recurrent = start_decoder("mamba", "mamba", heads=0)
add_state_space(recurrent)
finish(recurrent, ENDS | blocks(STATE_SPACE))

hybrid = start_decoder("jamba", "jamba")
hybrid.add_head_count_kv([0, HEADS])
add_state_space(hybrid)
state_norms = {"ssm_dt_norm": (4,), "ssm_b_norm": (16,), "ssm_c_norm": (16,)}
finish(hybrid, ENDS | blocks(STATE_SPACE | state_norms | FEED_FORWARD | GATE, MATRICES | NORMS | GATE))

for t5 in ("t5", "t5encoder"):
    attention = {f"attn_{part}": (WIDTH, WIDTH) for part in "qkvo"}
    half = attention | FEED_FORWARD | {"attn_rel_b": (32, HEADS)}
    tensors = {"token_embd": (VOCABULARY, WIDTH), "enc.output_norm": (WIDTH,)} | blocks(half, prefix="enc.")
    if t5 == "t5":
        cross = {f"cross_{name}": shape for name, shape in attention.items()} | {"cross_attn_norm": (WIDTH,)}
        tensors |= {"dec.output_norm": (WIDTH,)} | blocks(half | cross, prefix="dec.")
    relative = start_decoder(t5, t5)
    relative.add_relative_attn_buckets_count(32)
    finish(relative, tensors)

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
    }
    | blocks(MATRICES | {"attn_output_norm": (WIDTH,), "layer_output_norm": (WIDTH,)}),
    biased=True,
)
