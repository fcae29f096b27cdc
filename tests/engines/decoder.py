"""Usage: decoder.py PROGRAM   Generate with distilgpt2 from the tensors that decoder.cpp makes."""

import json
import random
import subprocess
import sys
import unittest

import torch
import transformers

NAME, BLOCK, BUDGET, WIDTH = "distilbert/distilgpt2", 3, 11, 48
TEXTS = [
    "The quick brown fox jumps over the lazy dog, and then it runs into the forest to look for",
    "Hello",
    "In 1969, two astronauts walked on the",
    "def add(a, b):",
    "A long time ago, in a small village at the foot of the mountains, there lived an old",
]
NEW_TOKENS = [5, 9, 3, 7, 4]

torch.set_grad_enabled(False)
model = transformers.AutoModelForCausalLM.from_pretrained(NAME, attn_implementation="eager").eval()
PROMPTS = transformers.AutoTokenizer.from_pretrained(NAME)(TEXTS)["input_ids"]
HEADS, DEPTH = model.config.n_head, model.config.n_embd // model.config.n_head
program = subprocess.Popen([sys.argv.pop()], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def tensors(kind, requests, **options):
    print(json.dumps({"kind": kind, "requests": requests, **options}), file=program.stdin, flush=True)
    return {name: torch.tensor(values) for name, values in json.loads(program.stdout.readline()).items()}


def logits_alone(tokens):
    return model(torch.tensor([tokens])).logits[0, -1]


def greedy_alone(prompt, count):
    tokens = list(prompt)
    for _ in range(count):
        tokens.append(int(logits_alone(tokens).argmax()))
    return tokens


EXPECTED = list(map(greedy_alone, PROMPTS, NEW_TOKENS))


def serve(forward):
    """A request arrives every other step, prompts go in chunks, and a finished request's blocks are used again."""
    waiting = [{"id": i, "tokens": list(p), "computed": 0, "blocks": []} for i, p in enumerate(PROMPTS)]
    free, running, finished, step = random.Random(0).sample(range(40), 40), [], {}, 0
    while waiting or running:
        if waiting and (step % 2 == 0 or not running):
            running.append(waiting.pop(0))
        room, batch, step = BUDGET, [], step + 1
        for one in running:
            one["scheduled"] = min(room, len(one["tokens"]) - one["computed"])
            room -= one["scheduled"]
            while len(one["blocks"]) * BLOCK < one["computed"] + one["scheduled"]:
                one["blocks"].append(free.pop())
            batch += [one] * bool(one["scheduled"])
        chosen = forward(batch).argmax(-1).tolist()
        for one in batch:
            one["computed"] += one["scheduled"]
            if one["computed"] == len(one["tokens"]):
                one["tokens"].append(chosen.pop(0))
            if len(one["tokens"]) == len(EXPECTED[one["id"]]):
                finished[one["id"]] = one["tokens"]
                free += one["blocks"]
                running.remove(one)
        assert not chosen
    return [finished[i] for i in range(len(PROMPTS))]


def paged_attention(query, key, value, cache, step):
    """It knows nothing of the requests. A block table and the page lists must name the same keys."""
    real = step["slot_mapping"] >= 0
    cache.view(-1, 2, HEADS, DEPTH)[step["slot_mapping"][real]] = torch.stack([key, value], 1)[real]
    out = torch.zeros_like(query)
    for row, context in enumerate(step["context_lengths"].tolist()):
        first, last = step["query_start"][row : row + 2].tolist()
        pages = step["page_indices"][slice(*step["page_offsets"][row : row + 2].tolist())]
        assert torch.equal(pages, step["block_table"][row, : len(pages)])
        assert context == max(len(pages) - 1, 0) * BLOCK + step["last_page_lengths"][row]
        keys, values = cache[pages].flatten(0, 1)[:context].unbind(1)
        scores = torch.einsum("qhd,khd->hqk", query[first:last], keys) * DEPTH**-0.5
        future = torch.arange(context) > torch.arange(context - (last - first), context)[:, None]
        out[first:last] = torch.einsum("hqk,khd->qhd", scores.masked_fill(future, -torch.inf).softmax(-1), values)
    return out


class DenseCache(transformers.DynamicCache):
    """A row of WIDTH keys for each request. New keys go behind those that the request has."""

    def __init__(self):
        super().__init__()
        self.held = torch.zeros(model.config.n_layer, 2, len(PROMPTS), HEADS, WIDTH, DEPTH)
        self.batch = []

    def update(self, keys, values, layer, *_, **__):
        for row, one in enumerate(self.batch):
            columns = slice(one["computed"], one["computed"] + one["scheduled"])
            self.held[layer, :, one["id"], :, columns] = torch.stack([keys, values])[:, row, :, : one["scheduled"]]
        return self.held[layer][:, [one["id"] for one in self.batch]].unbind()

    def forward(self, kind, batch):
        self.batch = batch
        step = tensors(kind, batch, width=WIDTH)
        wanted = step.pop("logits_indices", slice(None))
        logits = model(**step, past_key_values=self, use_cache=True).logits.flatten(0, 1)
        assert not logits.isnan().any()
        return logits[wanted.long() if torch.is_tensor(wanted) else wanted]


class Decoding(unittest.TestCase):
    def test_paged_attention(self):
        body = model.transformer
        caches = torch.full((len(body.h), 40, BLOCK, 2, HEADS, DEPTH), torch.nan)

        def forward(batch):
            step = tensors("paged", batch, block_size=BLOCK)
            hidden = body.wte(step["input_ids"]) + body.wpe(step["position_ids"])
            for layer, cache in zip(body.h, caches, strict=True):
                parts = layer.attn.c_attn(layer.ln_1(hidden)).view(len(hidden), 3, HEADS, DEPTH).unbind(1)
                hidden = hidden + layer.attn.c_proj(paged_attention(*parts, cache, step).flatten(1))
                hidden = hidden + layer.mlp(layer.ln_2(hidden))
            return model.lm_head(body.ln_f(hidden[step["logits_indices"].long()]))

        self.assertEqual(serve(forward), EXPECTED)

    def test_dense_cache(self):
        cache = DenseCache()
        self.assertEqual(serve(lambda batch: cache.forward("dense", batch)), EXPECTED)

    def test_key_mask_keeps_the_width_when_the_longest_row_leaves(self):
        running = [{"tokens": list(p), "computed": 0, "scheduled": len(p)} for p in PROMPTS[:3]]
        kept, cache = running[1], transformers.DynamicCache()
        for turn in range(NEW_TOKENS[1]):
            if turn == 2:
                running = running[1:]
                cache.batch_select_indices(torch.tensor([1, 2]))
            step = tensors("keys", running, side="left", width=cache.get_seq_length() + 1 if turn else None)
            wanted = step.pop("logits_indices")
            logits = model(**step, past_key_values=cache, use_cache=True).logits.flatten(0, 1)[wanted]
            for one, token in zip(running, logits.argmax(-1).tolist(), strict=True):
                one.update(computed=len(one["tokens"]), scheduled=1, tokens=[*one["tokens"], token])
        self.assertEqual(kept["tokens"], EXPECTED[1])

    def test_a_tree_has_the_logits_of_each_branch(self):
        trees = [([262, 257, 1545, 3290, 11, 13], [-1, -1, 0, 1, 2, 2]), ([995, 11, 0], [-1, 0, 0])]
        cache = DenseCache()
        batch = [{"id": i, "tokens": PROMPTS[i], "computed": 0, "scheduled": len(PROMPTS[i])} for i in range(2)]
        cache.forward("dense", batch)
        for one, (drafts, parents) in zip(batch, trees, strict=True):
            one.update(computed=one["scheduled"], scheduled=len(drafts), tokens=one["tokens"] + drafts, parents=parents)
        logits = cache.forward("tree", batch).view(2, 6, -1)
        for row, (drafts, parents) in enumerate(trees):
            branches = []
            for i, parent in enumerate(parents):
                branches.append([*(PROMPTS[row] if parent < 0 else branches[parent]), drafts[i]])
                torch.testing.assert_close(logits[row, i], logits_alone(branches[i]), atol=2e-3, rtol=0)


if __name__ == "__main__":
    with program:
        unittest.main()
