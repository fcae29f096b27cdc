"""The model that the examples use, and real text of mixed lengths that needs no download."""

import random
from pydoc_data.topics import topics

MODEL = "Xenova/all-MiniLM-L6-v2"
MAX_LENGTH = 256


def paragraphs() -> list[str]:
    """Return the distinct paragraphs of Python's built-in reference, in a fixed random order."""
    every = (" ".join(part.split()) for topic in topics.values() for part in topic.split("\n\n"))
    texts = sorted({text for text in every if text[:1].isalpha() and text.endswith(".")})
    random.Random(0).shuffle(texts)
    return texts
