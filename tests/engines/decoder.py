"""Usage: decoder.py PROGRAM   Run unmodified models and caches of transformers on what decoder.cpp collates."""

import itertools
import json
import random
import subprocess
import sys
import unittest

import torch
import transformers

NAME, BLOCK, BUDGET, WIDTH = "distilbert/distilgpt2", 3, 11, 96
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
WINDOW, ATTENTIONS = 4, ["eager", "sdpa"]
program = subprocess.Popen([sys.argv.pop()], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def tensors(kind, requests, **options):
    print(json.dumps({"kind": kind, "requests": requests, **options}), file=program.stdin, flush=True)
    answer = json.loads(program.stdout.readline())
    if isinstance(answer, str):
        raise ValueError(answer)
    return {name: torch.tensor(values) for name, values in answer.items()}


def tiny(kind, **options):
    """Random weights, large enough that one key too many shows in the logits."""
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2, "num_key_value_heads": 1}
    config = kind(
        vocab_size=model.config.vocab_size,
        num_hidden_layers=2,
        sliding_window=WINDOW,
        initializer_range=0.3,
        **sizes,
        **options,
    )
    return transformers.AutoModelForCausalLM.from_config(config).eval()


mistral = tiny(transformers.MistralConfig)


def logits_alone(tokens, net=model):
    return net(torch.tensor([tokens])).logits[0]


def assert_close(actual, expected):
    torch.testing.assert_close(actual, expected, atol=2e-3, rtol=0)


def greedy_alone(prompt, count):
    tokens = list(prompt)
    for _ in range(count):
        tokens.append(int(logits_alone(tokens)[-1].argmax()))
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


class Batch:
    """The first three prompts in one of transformers' caches. Each token's logits must be those of its row alone."""

    def __init__(self, net, static, **options):
        self.net, self.options = net, options
        self.rows = [{"tokens": list(p), "computed": 0} for p in PROMPTS[:3]]
        self.cache = (
            transformers.StaticCache(config=net.config, max_cache_len=WIDTH)
            if static
            else transformers.DynamicCache(config=net.config)
        )
        self.static = static

    def forward(self, kind, counts):
        """Each row's logits, without padding."""
        for one, count in zip(self.rows, counts, strict=True):
            one["scheduled"] = min(count, len(one["tokens"]) - one["computed"])
        length = max(one["scheduled"] for one in self.rows)
        width, dropped = self.cache.get_mask_sizes(length, 0)
        if kind == "keys" and self.net is mistral:  # transformers itself cuts a key mask to the window
            width, dropped = None, 0
        slots = {"filled": int(self.cache.get_seq_length()) - dropped, "width": width if self.static else None}
        step = tensors(kind, self.rows, **slots, **self.options)
        self.wanted = step.pop("logits_indices").long()
        if "held" in step:
            for one, held in zip(self.rows, step.pop("held").tolist(), strict=True):
                one["held"] = held
        self.logits = self.net(**step, cache=self.cache, use_cache=True).logits
        assert not self.logits.isnan().any()
        left = self.options["side"] == "left"
        return [
            line[length - one["scheduled"] :] if left else line[: one["scheduled"]]
            for one, line in zip(self.rows, self.logits, strict=True)
        ]

    def step(self, kind, counts):
        found = self.forward(kind, counts)
        chosen = self.logits.flatten(0, 1)[self.wanted].argmax(-1).tolist()
        for one, logits in zip(self.rows, found, strict=True):
            first, one["computed"] = one["computed"], one["computed"] + one["scheduled"]
            assert_close(logits, logits_alone(one["tokens"], self.net)[first : one["computed"]])
            if one["computed"] == len(one["tokens"]):
                one["tokens"].append(chosen.pop(0))

    def generate(self, kind, steps):
        for _ in range(steps):
            self.step(kind, [WIDTH] * len(self.rows))


class Decoding(unittest.TestCase):
    def for_each(self, check, nets, *choices):
        for net, attention, *rest in itertools.product(nets, ATTENTIONS, *choices):
            with self.subTest(net.config.model_type, attention=attention, rest=rest):
                net.set_attn_implementation(attention)
                check(net, *rest)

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

    def test_prefill_then_decode(self):
        def check(net, static, kind):
            batch = Batch(net, static, side="left", window=WINDOW if net is mistral and kind == "pairs" else None)
            batch.generate(kind, 3)
            if net is model:
                self.assertEqual(batch.rows[2]["tokens"], EXPECTED[2])

        self.for_each(check, [model, mistral], [False, True], ["keys", "pairs"])

    def test_chunks_that_end_together_leave_no_gap(self):
        def check(net, static, kind):
            batch = Batch(net, static, side="left", window=WINDOW if net is mistral and kind == "pairs" else None)
            for left in (18, 15, 6, 0):
                batch.step(kind, [max(len(one["tokens"]) - left, 0) - one["computed"] for one in batch.rows])
            batch.generate(kind, 1)

        self.for_each(check, [model, mistral], [False, True], ["keys", "pairs"])

    def test_unequal_chunks_on_either_side(self):
        def check(net, static, kind, side):
            batch = Batch(net, static, side=side, gaps=True)
            for counts in ([7, 1, 3], [9, 1, 0], [9, 0, 9], [1, 1, 1]):
                batch.step(kind, counts)

        self.for_each(check, [model], [False, True], ["keys", "pairs"], ["left", "right"])

    def test_a_window_counts_tokens_and_not_gaps(self):
        def check(net, side):
            batch = Batch(net, False, side=side, gaps=True, window=WINDOW)
            batch.cache = transformers.DynamicCache()  # with no config, it keeps every slot
            for counts in ([7, 1, 3], [9, 1, 0], [9, 0, 9], [1, 1, 1]):
                batch.step("pairs", counts)

        self.for_each(check, [mistral], ["left", "right"])

    def test_a_gap_needs_the_held_slots(self):
        with self.assertRaisesRegex(ValueError, "row 1: .* field of held slots"):
            Batch(model, False, side="right").generate("keys", 1)
        batch = Batch(model, False, side="left")
        batch.step("keys", [7, 1, 3])
        with self.assertRaisesRegex(ValueError, "row 1: .* field of held slots"):
            batch.step("keys", [7, 1, 3])

    def test_the_longest_row_leaves(self):
        def check(net, kind):
            batch = Batch(net, False, side="left")
            batch.generate(kind, 2)
            del batch.rows[0]
            batch.cache.batch_select_indices(torch.tensor([1, 2]))
            batch.generate(kind, 2)

        self.for_each(check, [model], ["keys", "pairs"])

    def test_a_tree_has_the_logits_of_each_branch(self):
        uneven = [([262, 257, 1545, 3290, 11, 13], [-1, -1, 0, 1, 2, 2]), ([995, 11, 0], [-1, 0, 0]), ([13], [-1])]

        def check(net, static, gaps):
            trees = uneven if gaps else [uneven[0]] * 3
            batch = Batch(net, static, side="left", gaps=gaps)
            batch.generate("keys", 1)
            for one, prompt, (drafts, parents) in zip(batch.rows, PROMPTS, trees, strict=False):
                one.update(tokens=prompt + drafts, parents=parents)
            found = batch.forward("tree", [WIDTH] * 3)
            for one, prompt, logits, (drafts, parents) in zip(batch.rows, PROMPTS, found, trees, strict=False):
                paths = []
                for i, parent in enumerate(parents):
                    paths.append([*(paths[parent] if parent >= 0 else []), i])
                    assert_close(logits[i], logits_alone(prompt + [drafts[j] for j in paths[i]])[-1])
                if gaps:  # the last branch is accepted, and the others stay in the cache as gaps
                    first = int(batch.cache.get_seq_length()) - len(drafts)
                    one["held"][first:] = [int(i in paths[-1]) for i in range(len(drafts))]
                    accepted = prompt + [drafts[j] for j in paths[-1]]
                    one.update(tokens=[*accepted, 290], computed=len(accepted))
            if gaps:
                batch.generate("keys", 1)

        self.for_each(check, [model], [False, True], [False, True])

    def test_packed_documents_have_their_own_logits_and_loss(self):
        mixed = tiny(transformers.Qwen2Config, use_sliding_window=True, max_window_layers=1)
        self.assertEqual(mixed.config.layer_types, ["full_attention", "sliding_attention"])

        def packed(window=None):
            return tensors("packed", [{"tokens": p} for p in PROMPTS], capacity=32, window=window)

        def check(net, use_cache):
            batch = packed(WINDOW if net is mistral else None)
            if net is mixed:
                masks = [batch["attention_mask"], packed(WINDOW)["attention_mask"]]
                batch["attention_mask"] = dict(zip(net.config.layer_types, masks, strict=True))
            found = net(**batch, use_cache=use_cache)
            starts = (batch["input_ids"] != 0) & (batch["position_ids"] == 0)
            self.assertLess(len(starts), len(PROMPTS))
            loss = 0
            for (row, first), prompt in zip(starts.nonzero().tolist(), PROMPTS, strict=True):
                alone = logits_alone(prompt, net)
                assert_close(found.logits[row, first : first + len(prompt)], alone)
                loss += torch.nn.functional.cross_entropy(alone[:-1], torch.tensor(prompt)[1:], reduction="sum")
            assert_close(found.loss, loss / sum(len(p) - 1 for p in PROMPTS))

        self.for_each(check, [model, mistral, mixed], [False, True])
        # The comparison does notice a missing window, and positions without the mask.
        for net, batch in [(mistral, packed()), (model, packed() | {"attention_mask": None})]:
            logits = net(**batch, use_cache=True).logits[0]
            alone = torch.cat([logits_alone(p, net) for p in PROMPTS[:2]])
            self.assertGreater((logits[: len(alone)] - alone).abs().max(), 0.1)


if __name__ == "__main__":
    with program:
        unittest.main()
