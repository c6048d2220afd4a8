"""gensim's skip-gram run on a text, which several suites compare with."""

from functools import cache
from typing import NamedTuple

import compsem as cs
from peers import is_installed
from peers.skipgram import write_tokens

from support.timing import time_module


class GensimRun(NamedTuple):
    """The time of the whole process and its vectors. Both are `None` if gensim is not installed."""

    seconds: float | None
    space: cs.Space | None


@cache
def run_gensim_skipgram(inputs, path):
    if not is_installed("gensim"):
        return GensimRun(None, None)
    from gensim.models import KeyedVectors

    tokens_path = write_tokens(cs.Corpus(path), inputs.directory / "tokens.txt")
    output_path = inputs.directory / "gensim.kv"
    timing = time_module("peers.skipgram", tokens_path, output_path)
    return GensimRun(timing.seconds, cs.from_gensim(KeyedVectors.load(str(output_path))))
