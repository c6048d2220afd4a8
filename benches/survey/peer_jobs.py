"""The survey's jobs, implemented with the fastest known peers. Each imports only what it needs."""

from pathlib import Path

from peers.dependencies import UNUSED_COLUMNS, count_dependencies, create_raw_parsers


def _read_lines(path):
    return Path(path).read_text(encoding="utf-8").splitlines()


def _read_bytes(path):
    """Return the content of a file, or of all files in a directory."""
    path = Path(path)
    if path.is_dir():
        return b"\n".join(file.read_bytes() for file in sorted(path.iterdir()))
    return path.read_bytes()


def _create_loader(path):
    """Return a function that loads gensim's copy of the space at `path`."""
    from gensim.models import KeyedVectors

    return lambda: KeyedVectors.load(f"{path}.kv", mmap="r")


def prepare_tokenize(path):
    import re

    text = Path(path).read_text(encoding="utf-8")
    return lambda: re.findall(r"\w+(?:'\w+)*", text.lower())


def prepare_vocabulary(path):
    from peers import counting

    return lambda: counting.build_arrow_vocabulary(_read_bytes(path))


def prepare_ppmi(path):
    from peers import counting

    return lambda: counting.compute_scipy_ppmi(_read_bytes(path))


def prepare_table(path):
    import pyarrow.compute as pc
    from peers import counting
    from pyarrow import csv

    def run_job():
        rows = csv.read_csv(path, parse_options=csv.ParseOptions(newlines_in_values=True))
        texts = rows.filter(pc.field("side") == "left")["text"].to_pylist()
        return counting.compute_scipy_ppmi("\n".join(texts).replace("\r", " ").encode())

    return run_job


def prepare_build(path, method):
    if method == "svd":
        from peers import counting
        from sklearn.utils.extmath import randomized_svd

        return lambda: randomized_svd(counting.compute_scipy_ppmi(_read_bytes(path)), 300, random_state=0)
    from peers.skipgram import train_skipgram

    return lambda: train_skipgram(f"{path}.tokens", f"{path}.kv")


def prepare_documents(path, method):
    import numpy as np
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer

    def run_job():
        matrix = TfidfVectorizer(dtype=np.float32, min_df=5).fit_transform(_read_lines(path))
        return TruncatedSVD(300, random_state=0).fit_transform(matrix) if method == "lsa" else matrix

    return run_job


def prepare_neighbors(path, *words):
    load_vectors = _create_loader(path)
    return lambda: list(map(load_vectors().most_similar, words))


def prepare_analogy(path, a, b, c):
    load_vectors = _create_loader(path)
    return lambda: load_vectors().most_similar([b, c], [a])


def prepare_evaluate(path, ratings_path):
    load_vectors = _create_loader(path)
    return lambda: load_vectors().evaluate_word_pairs(ratings_path)


def prepare_export(path, output_path):
    load_vectors = _create_loader(path)
    return lambda: load_vectors().save_word2vec_format(output_path)


def prepare_read_vectors(path):
    from gensim.models import KeyedVectors

    return lambda: KeyedVectors.load_word2vec_format(path)


def prepare_align(path):
    import numpy as np
    from scipy.linalg import orthogonal_procrustes

    load_vectors = _create_loader(path)

    def get_unit_vectors(keyed_vectors, words):
        vectors = keyed_vectors.vectors[[keyed_vectors.key_to_index[word] for word in words]]
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)

    def run_job():
        first = load_vectors()
        second = load_vectors()
        shared_words = [word for word in first.index_to_key if word in second]
        target = get_unit_vectors(first, shared_words)
        source = get_unit_vectors(second, shared_words)
        rotation, _ = orthogonal_procrustes(source, target)
        return (target * (source @ rotation)).sum(axis=1)

    return run_job


def prepare_compose(path, phrases_path):
    keyed_vectors = _create_loader(path)()
    phrases = _read_lines(phrases_path)

    def run_job():
        id_pairs = ([keyed_vectors.key_to_index[word] for word in phrase.split()] for phrase in phrases)
        first_ids, second_ids = zip(*id_pairs, strict=True)
        return keyed_vectors.vectors[list(first_ids)] + keyed_vectors.vectors[list(second_ids)]

    return run_job


def prepare_parse(path, _output_path):
    import spacy

    nlp = spacy.load("en_core_web_sm", exclude=["ner"])
    texts = Path(path).read_text(encoding="utf-8").split("\n\n")
    return lambda: list(nlp.pipe(texts, n_process=2 if len(texts) > 200 else 1, batch_size=50))


def prepare_read_conllu(path):
    import conllu

    field_parsers = create_raw_parsers(UNUSED_COLUMNS)
    return lambda: conllu.parse(Path(path).read_text(encoding="utf-8"), field_parsers=field_parsers)


def prepare_dependencies(path):
    return lambda: count_dependencies(path)


def prepare_read_trees(path):
    from nltk import Tree

    return lambda: list(map(Tree.fromstring, _read_lines(path)))


def prepare_topics(path, _space_path):
    from nltk.tokenize import TextTilingTokenizer
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    text = Path(path).read_text(encoding="utf-8")
    return lambda: TextTilingTokenizer(w=120, stopwords=ENGLISH_STOP_WORDS).tokenize(text)


def prepare_format(path, *_options):
    from peers import counting

    from survey.formats import read_paragraphs

    return lambda: counting.compute_scipy_ppmi(read_paragraphs(path))


def prepare_chinese(path):
    import logging

    import jieba
    from peers import counting

    jieba.setLogLevel(logging.WARNING)
    jieba.initialize()
    return lambda: counting.compute_scipy_ppmi(
        "\n".join(" ".join(jieba.cut(line)) for line in _read_lines(path)).encode()
    )


def prepare_collocations(path):
    from gensim.models.phrases import ENGLISH_CONNECTOR_WORDS, Phrases

    options = {"min_count": 20, "threshold": 0.5, "scoring": "npmi", "connector_words": ENGLISH_CONNECTOR_WORDS}
    return lambda: Phrases(map(str.split, _read_lines(f"{path}.tokens")), **options).export_phrases()


def prepare_read_binary(path):
    from gensim.models import KeyedVectors

    return lambda: KeyedVectors.load_word2vec_format(path, binary=True)


def prepare_read_fasttext(path):
    from gensim.models.fasttext import load_facebook_vectors

    return lambda: load_facebook_vectors(path)


def prepare_embed(space_path, path, output_path):
    import numpy as np
    from peers.texts import embed_with_gensim

    load_vectors = _create_loader(space_path)
    return lambda: np.save(output_path, embed_with_gensim(load_vectors(), _read_lines(path)))


def prepare_expand(path, *words):
    load_vectors = _create_loader(path)
    return lambda: load_vectors().most_similar(list(words), topn=50)
