"""Synthetic documents for comparisons. The word `t3w7` is word 7 of topic 3."""

import random

import compsem as cs

SWAP = {"t0w1": "t5w2"}


def generate_documents(count, seed, swap=None, topics=range(8)):
    """Generate documents of four 25-word runs, each on one of `topics`, with the word pairs in `swap` exchanged."""
    rng = random.Random(seed)
    replacements = dict(swap or {})
    replacements |= {replacement: word for word, replacement in replacements.items()}

    def generate_run():
        topic = topics[rng.randrange(len(topics))]
        words = (f"t{topic}w{rng.randrange(12)}" for _ in range(25))
        return " ".join(replacements.get(word, word) for word in words)

    return [" ".join(generate_run() for _ in range(4)) for _ in range(count)]


def compare_texts(first, second, **options):
    return cs.compare(cs.Corpus.from_texts(first), cs.Corpus.from_texts(second), dim=10, **options)


def get_significant_words(comparison):
    return {shift.word for shift in comparison.shifts if shift.significant}
