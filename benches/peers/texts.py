"""Other tools' subwords and text vectors. To train gensim's FastText: python -m peers.texts TOKENS OUTPUT"""

import re
import sys

import numpy as np

from peers.skipgram import GENSIM_SETTINGS


def train_fasttext(tokens_path, output_path):
    """Train with the settings of `peers.skipgram`, and save the vectors of the vocabulary."""
    from gensim.models import FastText

    model = FastText(corpus_file=tokens_path, **GENSIM_SETTINGS)
    np.savez(output_path, words=model.wv.index_to_key, vectors=model.wv.vectors)


def embed_with_gensim(keyed_vectors, texts):
    find_words = re.compile(r"\w+").findall
    return np.array([keyed_vectors.get_mean_vector(find_words(text.lower()) or [""]) for text in texts])


def create_model2vec(space):
    """Return a static model with the vectors of `space`, and a word-level tokenizer."""
    from model2vec import StaticModel
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

    vocabulary = {word: index for index, word in enumerate([*space.words, "[UNK]"])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    vectors = np.vstack([space.vectors, np.zeros(space.dim, np.float32)])
    return StaticModel(vectors, tokenizer, normalize=True)


if __name__ == "__main__":
    train_fasttext(*sys.argv[1:])
