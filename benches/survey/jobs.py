"""The survey's jobs, as a Python user would write them.

Each function does a job's untimed setup, and returns the function to time.
"""

from pathlib import Path

import compsem as cs


def _read_text(path):
    return Path(path).read_text(encoding="utf-8")


def prepare_tokenize(path):
    text = _read_text(path)
    return lambda: cs.tokenize(text)


def prepare_vocabulary(path):
    return lambda: cs.Corpus(path).vocabulary()


def prepare_ppmi(path):
    return lambda: cs.count(path).ppmi().vectors


def prepare_table(path):
    return lambda: cs.count(cs.Corpus(path, text_column="text").filter(side="left")).ppmi().vectors


def prepare_build(path, method):
    epochs = 5 if method == "skipgram" else None  # the peers' settings, at every size
    return lambda: cs.build(path, 300, method=method, subsample=1e-4, epochs=epochs)


def prepare_documents(path, method):
    return lambda: cs.build(cs.Corpus(path, documents="line"), method=method).documents.vectors


def prepare_merge(path):
    return lambda: cs.merge([cs.load(path, mmap=True)] * 2).total


def prepare_search(path, query):
    return lambda: cs.load(path, mmap=True).search(query)


def prepare_neighbors(path, *words):
    return lambda: cs.load(path, mmap=True).neighbors(list(words))


def prepare_analogy(path, *words):
    return lambda: cs.load(path, mmap=True).analogy(*words)


def prepare_explain(path, corpus_path, *words):
    return lambda: cs.explain(cs.load(path, mmap=True), *words, corpus=corpus_path)


def prepare_evaluate(path, ratings_path):
    return lambda: cs.evaluate.similarity(cs.load(path, mmap=True), ratings_path)


def prepare_export(path, output_path):
    return lambda: cs.export(cs.load(path, mmap=True), output_path)


def prepare_read_vectors(path):
    return lambda: cs.read_vectors(path)


def prepare_align(path):
    return lambda: cs.align(cs.load(path, mmap=True), cs.load(path, mmap=True))


def prepare_compose(path, phrases_path):
    phrases = _read_text(phrases_path).splitlines()
    space = cs.load(path)
    return lambda: cs.compose.Additive(space).compose_batch(phrases)


def prepare_plot(path, word, output_path):
    return lambda: cs.plot(cs.load(path, mmap=True), word, output_path)


def prepare_parse(path, output_path):
    cs.parse("The model loads first.")
    return lambda: cs.parse_to_conllu(cs.Corpus(path), output_path)


def prepare_read_conllu(path):
    return lambda: cs.read_conllu(path)


def prepare_dependencies(path):
    return lambda: cs.count(path, cs.Dependency(), min_count=1)


def prepare_lexical(space_path, path):
    space = cs.load(space_path)

    def fit_model():
        observed = cs.compose.observe(path, space, kind="adjective_noun", min_count=1)
        return cs.compose.LexicalFunction(space).fit(observed)

    return fit_model


def prepare_sentences(space_path, path):
    return lambda: cs.compose.Syntactic(cs.load(space_path)).fit(path, min_count=1)


def prepare_senses(space_path, path):
    return lambda: cs.compose.Senses(cs.load(space_path)).fit(path)


def prepare_metaphors(space_path, path):
    return lambda: cs.evaluate.metaphors(cs.load(space_path), path)


def prepare_read_trees(path):
    return lambda: cs.read_trees(path)


def prepare_sentiment(path, dev_path):
    train = cs.neural.train_sentiment  # Imports PyTorch outside the timing.
    return lambda: train(path, dev_path, epochs=1)


def prepare_pairs(path, dev_path):
    train = cs.neural.train_pairs
    return lambda: train(path, dev_path, epochs=1)


def prepare_predict(model_path, path):
    model = cs.load(model_path)
    lines = _read_text(path).splitlines()
    return lambda: model.predict(lines)


def prepare_discourse(path, function_name, model):
    analyze_text = getattr(cs.discourse, function_name)
    text = _read_text(path)
    analyze_text("They warm up first. Then they run.", model=model)
    return lambda: analyze_text(text, model=model)


def prepare_chunks(path):
    resolve_text = prepare_discourse(path, "resolve", "fast")
    return lambda: resolve_text().rewrite_chunks()


def prepare_quotations(path):
    resolve_text = prepare_discourse(path, "resolve", "fast")
    return lambda: resolve_text().quotations


def prepare_topics(path, space_path):
    space = cs.load(space_path)
    text = _read_text(path)
    return lambda: cs.discourse.topics(text, space)


def prepare_score(path):
    return lambda: cs.evaluate.score_chains(path, path)


def prepare_compare(path, output_path):
    return lambda: cs.compare(cs.Corpus(path, text_column="text"), by="side").to_html(output_path)


def prepare_format(path, *options):
    """`options` are arguments of `Corpus`, each as NAME=VALUE."""
    return lambda: cs.count(cs.Corpus(path, **dict(option.split("=") for option in options))).ppmi().vectors


def prepare_file_names(path):
    return lambda: cs.count(cs.Corpus(path, filename_pattern="{group}_{number}.txt").filter(group="0")).total


def prepare_chinese(path):
    return lambda: cs.count(path).ppmi().vectors


def prepare_collocations(path):
    return lambda: cs.find_collocations(path, passes=1)


def prepare_phrase_counts(path, phrases_path):
    phrases = _read_text(phrases_path).splitlines()
    return lambda: cs.count(cs.Corpus(path, phrases=phrases, stop_words="english"))


def prepare_deterministic(path):
    return lambda: cs.build(path, 300, method="skipgram", subsample=1e-4, epochs=5, deterministic=True)


def prepare_read_binary(path):
    return lambda: cs.read_vectors(path)


def prepare_read_fasttext(path):
    return lambda: cs.read_vectors(path)


def prepare_subwords(path):
    return lambda: cs.load(path, mmap=True).fit_subwords()


def prepare_infer(path, word):
    def find_neighbors():
        space = cs.load(path, mmap=True)
        return space.neighbors(space.infer_vector(word))

    return find_neighbors


def prepare_embed(space_path, path, output_path):
    return lambda: cs.export_embeddings(cs.load(space_path, mmap=True), cs.Corpus(path), output_path)


def prepare_index(space_path, path, query):
    return lambda: cs.load(space_path, mmap=True).build_index(cs.Corpus(path)).search(query)


def prepare_sentence_similarity(space_path, path):
    return lambda: cs.evaluate.sentence_similarity(cs.load(space_path, mmap=True), path)


def _build_axis(space_path, positive_words, negative_words):
    return cs.load(space_path, mmap=True).build_axis(positive_words.split(","), negative_words.split(","))


def prepare_axis_words(space_path, path, *poles):
    return lambda: _build_axis(space_path, *poles).estimate_words(_read_text(path).split())


def prepare_axis_texts(space_path, path, *poles):
    return lambda: _build_axis(space_path, *poles).estimate_texts(cs.Corpus(path))


def prepare_association(space_path, path, *word_lists):
    other_lists = [words.split(",") for words in word_lists]
    return lambda: cs.measure_association(cs.load(space_path, mmap=True), _read_text(path).split(), *other_lists)


def prepare_expand(path, *words):
    return lambda: cs.load(path, mmap=True).expand_dictionary(words)


def prepare_change(space_path, path):
    return lambda: cs.evaluate.semantic_change(path, cs.load(space_path, mmap=True))


def prepare_compare_words(path, words):
    return lambda: cs.compare(cs.Corpus(path, text_column="text"), by="side", controls="year", words=words.split(","))


def prepare_regression(path, word):
    return lambda: cs.regress_embeddings(cs.Corpus(path, text_column="text"), word, "side + year", cluster="author")
