"""gensim's skip-gram: python -m peers.skipgram TOKENS OUTPUT"""

import sys

from support.timing import THREADS

GENSIM_SETTINGS = {
    "vector_size": 300,
    "sg": 1,
    "window": 5,
    "negative": 5,
    "sample": 1e-4,
    "min_count": 5,
    "epochs": 5,
    "workers": THREADS,
}


def write_tokens(corpus, path):
    """Write compsem's tokens in the format of gensim's `corpus_file`. The peer's time excludes this."""
    with open(path, "w", encoding="utf-8") as file:
        file.writelines(" ".join(words) + "\n" for words in corpus if words)
    return path


def train_skipgram(tokens_path, output_path):
    from gensim.models import Word2Vec

    model = Word2Vec(corpus_file=tokens_path, **GENSIM_SETTINGS)
    model.wv.save(output_path)


if __name__ == "__main__":
    train_skipgram(*sys.argv[1:])
