"""Usage: prepare.py IDS.jsonl   Write the token ids of some texts, download the model, and print its path."""

import json
import sys
from pathlib import Path

from corpus import MAX_LENGTH, MODEL, paragraphs
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
tokenizer.no_padding()
tokenizer.enable_truncation(MAX_LENGTH)
lines = (json.dumps({"input_ids": text.ids}) + "\n" for text in tokenizer.encode_batch(paragraphs()[:256]))
Path(sys.argv[1]).write_text("".join(lines), "utf-8")
print(hf_hub_download(MODEL, "onnx/model.onnx"))
