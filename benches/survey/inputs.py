"""The survey's inputs. Most kinds have a small input, a large one, and one of a tenth of the large size."""

import csv
import itertools
import random
import re
import shutil
import tarfile
import textwrap
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import compsem as cs
from compsem.discourse.coreference.annotations import read_annotated
from peers import is_installed
from peers.skipgram import write_tokens

from survey.formats import write_paragraphs


class InputSizes(NamedTuple):
    """An input at three sizes. A size without a name has no row in the table."""

    small: Path | None
    tenth: Path | None
    large: Path | None
    small_name: str | None
    large_name: str | None

    def convert_paths(self, convert):
        return self._replace(small=convert(self.small), tenth=convert(self.tenth), large=convert(self.large))


def _read_lines(path):
    return path.read_text(encoding="utf-8").splitlines(keepends=True)


def _write_peer_tokens(path):
    write_tokens(cs.Corpus(path), f"{path}.tokens")
    return path


class SurveyInputs:
    """Files that are derived from a `BenchmarkInputs` on first use."""

    def __init__(self, inputs):
        self.inputs = inputs
        self.data_directory = inputs.data_directory
        self.directory = inputs.directory
        self._file_numbers = itertools.count()

    def _create_path(self, suffix):
        return self.directory / f"survey-{next(self._file_numbers)}{suffix}"

    def prepare_output_path(self):
        """Return a path in an emptied directory, since a command refuses to replace a file of another kind."""
        directory = self.directory / "outputs"
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir()
        return directory / "output"

    def _write_text(self, text, suffix=".txt"):
        path = self._create_path(suffix)
        path.write_text(text, encoding="utf-8")
        return path

    def _write_sizes(self, records, small_count, small_name, large_name, suffix=".txt", header=""):
        """Write the first `small_count` of the strings `records`, the first tenth, and all of them."""
        record_counts = (small_count, len(records) // 10, len(records))
        paths = [self._write_text(header + "".join(records[:count]), suffix) for count in record_counts]
        return InputSizes(*paths, small_name, large_name)

    def _save_object(self, saveable):
        path = self._create_path(".space")
        saveable.save(path)
        return path

    @cached_property
    def _articles(self):
        path = self.inputs.decompress_shards("enwiki-04.txt", self.inputs.compressed_shards[4:])
        return [article + "\n\n" for article in path.read_text(encoding="utf-8").split("\n\n")]

    @cached_property
    def _play_lines(self):
        lines = []
        for path in sorted(self.data_directory.glob("corpus/shakespeare/*.txt")):
            lines.extend(_read_lines(path))
        return lines

    @cached_property
    def hamlet(self):
        return self._write_text((self.data_directory / "corpus/shakespeare/hamlet.txt").read_text(encoding="utf-8"))

    @cached_property
    def texts(self):
        return self._write_sizes(self._articles, 1, "Hamlet", "Wikipedia")._replace(small=self.hamlet)

    @cached_property
    def plays(self):
        """Each file has its tokens in `PATH.tokens`, for gensim."""
        sizes = self._write_sizes(self._play_lines, 1, "Hamlet", "Plays")._replace(small=self.hamlet)
        return sizes.convert_paths(_write_peer_tokens)

    @cached_property
    def single_line(self):
        records = [" ".join(article.split()) + " " for article in self._articles]
        return self._write_sizes(records, 1, None, "One line")

    def _write_tiny_files(self, file_count):
        directory = self.directory / f"tiny-{file_count}"
        directory.mkdir()
        for index in range(file_count):
            text = "".join(self._play_lines[3 * index : 3 * index + 3])
            (directory / f"{index % 2}_{index:05}.txt").write_text(text, encoding="utf-8")
        return directory

    @cached_property
    def tiny_files(self):
        return InputSizes(None, self._write_tiny_files(5_000), self._write_tiny_files(50_000), None, "Tiny files")

    @cached_property
    def languages(self):
        """A list of inputs, each of which has only the small size."""
        paths = self.inputs.multilingual_texts | {path.name: path for path in self.inputs.extra_paths}
        return [InputSizes(path, None, None, name, None) for name, path in paths.items()]

    def _write_csv(self, header, rows):
        path = self._create_path(".csv")
        with open(path, "w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *rows])
        return path

    def _write_table(self, row_count):
        texts = [" ".join(article.split()) for article in self._articles[:row_count]]
        return self._write_csv(["side", "text"], zip(itertools.cycle(["left", "right"]), texts))

    @cached_property
    def tables(self):
        row_counts = (40, len(self._articles) // 10, len(self._articles))
        return InputSizes(*map(self._write_table, row_counts), "40 articles", "Wikipedia")

    @cached_property
    def prose(self):
        """A quarter of the Wikipedia shard, with a paragraph on each line. The tokens are in `PATH.tokens`."""
        sizes = self._write_sizes(self._articles[:1000], 5, "5 articles", "1,000 articles")
        return sizes.convert_paths(_write_peer_tokens)

    def _convert_prose(self, suffix):
        def convert_file(path):
            paragraphs = [line.strip() for line in _read_lines(path) if line.strip()]
            return write_paragraphs(paragraphs, self._create_path(suffix))

        return self.prose.convert_paths(convert_file)

    xml = cached_property(lambda self: self._convert_prose(".xml"))
    html = cached_property(lambda self: self._convert_prose(".html"))
    json = cached_property(lambda self: self._convert_prose(".json"))
    zip = cached_property(lambda self: self._convert_prose(".zip"))
    tar = cached_property(lambda self: self._convert_prose(".tar.xz"))
    bzip2 = cached_property(lambda self: self._convert_prose(".txt.bz2"))

    @cached_property
    def wrapped(self):
        return self.prose.convert_paths(
            lambda path: self._write_text("\n\n".join(map(textwrap.fill, _read_lines(path))))
        )

    @cached_property
    def chinese(self):
        """A list of one input, or of none if the text could not be fetched."""
        path = self.inputs.multilingual_texts.get("Chinese")
        return [self._write_sizes(_read_lines(path), 200, "200 lines", "Debian's manual")] if path else []

    @cached_property
    def phrase_list(self):
        rows = cs.find_collocations(self.prose.large, min_count=5)
        return self._write_text("".join(f"{row.phrase}\n" for row in rows))

    @cached_property
    def covariate_tables(self):
        """Articles with an arbitrary side, year and author."""

        def write_table(path):
            articles = path.read_text(encoding="utf-8").strip().split("\n\n")
            rows = [
                [["left", "right"][index % 2], 1950 + index % 61, f"a{index % 200}", " ".join(article.split())]
                for index, article in enumerate(articles)
            ]
            return self._write_csv(["side", "year", "author", "text"], rows)

        sizes = self.prose._replace(small=self._write_text("".join(self._articles[:60])), small_name="60 articles")
        return sizes.convert_paths(write_table)

    @cached_property
    def counts(self):
        return self.texts.convert_paths(lambda path: self._save_object(cs.count(path, min_count=1)))

    @cached_property
    def document_spaces(self):
        def build_lsa_space(path):
            return self._save_object(cs.build(cs.Corpus(path, documents="line"), method="lsa"))

        return self.texts.convert_paths(build_lsa_space)

    @cached_property
    def spaces(self):
        """Each space has a copy in `PATH.kv`, if gensim is installed."""
        small = cs.build(self.hamlet, 300)
        large = cs.build(self.texts.large, min_count=2)
        tenth = cs.build(self.texts.large, max_size=len(large) // 10)
        paths = []
        for space in (small, tenth, large):
            path = self._save_object(space)
            if is_installed("gensim"):
                cs.to_gensim(space).save(f"{path}.kv")
            paths.append(path)
        return InputSizes(*paths, f"{len(small):,} words", f"{len(large):,} words")

    @cached_property
    def vector_files(self):
        return self.spaces.convert_paths(lambda path: cs.export(cs.load(path), f"{path}.txt")[0])

    @cached_property
    def binary_vector_files(self):
        return self.spaces.convert_paths(lambda path: cs.export(cs.load(path), f"{path}.bin")[0])

    @cached_property
    def fasttext_models(self):
        """A list of one input, or of none without gensim. The models are not trained."""
        if not is_installed("gensim"):
            return []
        from gensim.models.fasttext import FastText, save_facebook_model

        def write_model(space_path):
            words = cs.load(space_path).words
            model = FastText(vector_size=100, min_count=1, bucket=4 * len(words))
            model.build_vocab_from_freq(dict.fromkeys(words, 1))
            save_facebook_model(model, f"{space_path}.fasttext.bin")
            return Path(f"{space_path}.fasttext.bin")

        return [self.spaces.convert_paths(write_model)]

    @cached_property
    def subword_spaces(self):
        return self.spaces.convert_paths(lambda path: self._save_object(cs.load(path).fit_subwords()))

    @cached_property
    def indexes(self):
        space = cs.load(self.subword_spaces.large)
        return self.lines.convert_paths(lambda path: self._save_object(space.build_index(cs.Corpus(path))))

    @cached_property
    def word_lists(self):
        words = [word + "\n" for word in cs.load(self.spaces.large).words[100:] if word.isalpha()]
        return self._write_sizes(words[:5000], 8, "8 words", "5,000 words")

    @cached_property
    def sentence_pairs(self):
        header, *rows = _read_lines(self.data_directory / "sick/SICK_test_annotated.txt")
        return self._write_sizes(rows, 100, "100 pairs", f"{len(rows):,} pairs", header=header)

    @cached_property
    def usages(self):
        with tarfile.open(self.data_directory / "change/dwug-english.tar.zst", "r|zst") as archive:
            archive.extractall(self.directory / "usages", filter="data")
        return InputSizes(None, None, self.directory / "usages/dwug-english", None, "37 words")

    @cached_property
    def phrases(self):
        words = cs.load(self.spaces.large).words[:20_000]
        rng = random.Random(0)
        lines = [" ".join(rng.choices(words, k=2)) + "\n" for _ in range(200_000)]
        return self._write_sizes(lines, 100, "100 phrases", "200,000 phrases")

    @cached_property
    def gum(self):
        return self._write_sizes(self.inputs.read_gum_parses(), 3, "3 of GUM", "GUM", ".conllu")

    @cached_property
    def metaphors(self):
        text = (self.data_directory / "phrases/AN-phrase-annotations.csv").read_text(encoding="utf-8")
        header, *rows = [line + "\n" for line in text.splitlines()]
        random.Random(0).shuffle(rows)
        return self._write_sizes(rows, 200, "200 phrases", "8,592 phrases", ".csv", header)

    @cached_property
    def trees(self):
        lines = _read_lines(self.data_directory / "sst/train.txt")
        random.Random(0).shuffle(lines)
        return self._write_sizes(lines, 100, "100 trees", "8,544 trees")

    @cached_property
    def pairs(self):
        header, *rows = _read_lines(self.data_directory / "sick/SICK_train.txt")
        return self._write_sizes(rows, 100, "100 pairs", "4,500 pairs", header=header)

    @cached_property
    def classifier(self):
        return self._save_object(cs.neural.train_sentiment(self.trees.tenth, self.trees.small, epochs=1))

    @cached_property
    def lines(self):
        lines = [line for line in self._play_lines if line.strip()]
        return self._write_sizes(lines[:50_000], 1, "1 line", "50,000 lines")

    @cached_property
    def _fiction_words(self):
        """LitBank's words with their trailing whitespace, in paragraphs of five sentences."""
        sentences = []
        for excerpt in read_annotated(self.inputs.annotated_directory / "litbank/coref/conll"):
            sentences.extend(re.split(r"(?<=[.?!]) ", excerpt.text))
        text = "\n\n".join(" ".join(paragraph) for paragraph in itertools.batched(sentences, 5))
        return re.findall(r"\S+\s*", text)

    @cached_property
    def novel(self):
        return self._write_sizes(self._fiction_words[:150_000], 500, "500 words", "150,000 words")

    @cached_property
    def story(self):
        return self._write_sizes(self._fiction_words[:20_000], 500, "500 words", "20,000 words")

    @cached_property
    def chains(self):
        paths = sorted(self.inputs.annotated_directory.glob("litbank/coref/conll/*"))
        documents = [path.read_text(encoding="utf-8") + "\n" for path in paths]
        return self._write_sizes(documents, 1, "1 of LitBank", "LitBank", ".conll")
