"""The benchmarks' input files."""

import gzip
import os
import shutil
import subprocess
import sys
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import compsem as cs
from compression import zstd

sys.path.append(str(Path(__file__).parents[2] / "models"))
import corpora
import model_labeled


class DebianText(NamedTuple):
    package: str
    file_pattern: str


_DEBIAN_TEXTS = {
    "German": DebianText("fortunes-de", "usr/share/games/fortunes/de/*"),
    "Russian": DebianText("fortunes-ru", "usr/share/games/fortunes/ru/*"),
    "Chinese": DebianText("debian-reference-zh-cn", "usr/share/debian-reference/*.txt.gz"),
    "Japanese": DebianText("debian-reference-ja", "usr/share/debian-reference/*.txt.gz"),
}
_LATIN = "abcdefghijklmnopqrstuvwxyz"
_CYRILLIC = "абцдефгхийклмнопярстувшжыз"


class BenchmarkInputs:
    """Files that are derived from the public data on first use.

    Args:
        directory: A temporary directory for derived files and outputs.
        extra_paths: The user's text files, which are added to `iter_texts`.
    """

    def __init__(self, directory, extra_paths):
        self.directory = directory
        self.extra_paths = extra_paths
        self.data_directory = corpora.DATA_DIRECTORY
        self.compressed_shards = sorted(self.data_directory.glob("corpus/enwiki-0?.txt.zst"))
        if not self.compressed_shards:
            sys.exit("The benchmarks need the public data sets: set COMPSEM_DATA (see docs/reference/benchmarks.md).")

    def decompress_shards(self, file_name, shards):
        """Concatenate the text of `shards` in a new file, and return its path."""
        path = self.directory / file_name
        with open(path, "wb") as output:
            for shard in shards:
                with zstd.open(shard) as source:
                    shutil.copyfileobj(source, output)
        return path

    def write_text(self, file_name, text):
        path = self.directory / file_name
        path.write_text(text, encoding="utf-8")
        return path

    @cached_property
    def first_shard(self):
        return self.decompress_shards("enwiki-00.txt", self.compressed_shards[:1])

    @cached_property
    def joined_shards(self):
        return self.decompress_shards("enwiki.txt", self.compressed_shards)

    @cached_property
    def small_text(self):
        return self.data_directory / "corpus/shakespeare/macbeth.txt"

    @cached_property
    def cyrillic_shard(self):
        """The first shard with two bytes per letter, so that no word takes an ASCII fast path."""
        table = str.maketrans(_LATIN + _LATIN.upper(), _CYRILLIC + _CYRILLIC.upper())
        return self.write_text("cyrillic.txt", self.first_shard.read_text(encoding="utf-8").translate(table))

    @cached_property
    def annotated_directory(self):
        """The directory with GUM, LitBank and the other annotated corpora."""
        return corpora.extract_archives(self.directory / "annotated")

    @cached_property
    def short_texts(self):
        """The model-written texts, with model-labelled chains, that the shipped resolvers do not learn from."""
        return model_labeled.list_test_documents()

    @cached_property
    def cache_directory(self):
        """The persistent directory for inputs that are slow to create."""
        directory = Path(os.environ.get("COMPSEM_CACHE", Path.home() / ".cache/compsem"))
        directory.mkdir(parents=True, exist_ok=True)
        return directory

    @cached_property
    def multilingual_texts(self):
        """A path for each language. The text is from Debian packages, which are extracted and not installed."""
        paths = {}
        missing_languages = []
        for language, source in _DEBIAN_TEXTS.items():
            path = self.cache_directory / f"{source.package}.txt"
            if not path.exists() and shutil.which("apt-get"):
                self._download_text(source, path)
            if path.exists():
                paths[language] = path
            else:
                missing_languages.append(language)
        if missing_languages:
            print(f"  left out, since apt-get could not fetch the text: {', '.join(missing_languages)}")
        return paths

    def _download_text(self, source, output_path):
        """Write the text of a Debian package to `output_path`, or nothing if the download fails."""
        subprocess.run(["apt-get", "-qq", "download", source.package], cwd=self.directory, capture_output=True)
        package_directory = self.directory / source.package
        for archive in self.directory.glob(f"{source.package}_*.deb"):
            subprocess.run(["dpkg", "-x", archive, package_directory], check=True)
            contents = []
            for path in sorted(package_directory.glob(source.file_pattern)):
                if path.is_symlink() or not path.is_file() or path.suffix == ".dat":
                    continue
                content = path.read_bytes()
                contents.append(gzip.decompress(content) if path.suffix == ".gz" else content)
            output_path.write_text(b"".join(contents).decode(errors="ignore"), encoding="utf-8")

    @cached_property
    def parsed_shards(self):
        """The shards as CoNLL-U files. Parsing them takes about 45 minutes."""
        directory = self.cache_directory / "parsed"
        directory.mkdir(exist_ok=True)
        paths = []
        for shard in self.compressed_shards:
            path = directory / shard.name.replace(".txt.zst", ".conllu")
            if not path.exists():
                print(f"  parsing {shard.name} into {path}", flush=True)
                cs.parse_to_conllu(cs.Corpus(shard, documents="paragraph"), path)
            paths.append(path)
        return paths

    def read_gum_parses(self):
        """Return the CoNLL-U text of each GUM document."""
        paths = sorted(self.annotated_directory.glob("gum/dep/*.conllu"))
        return [path.read_text(encoding="utf-8") for path in paths]

    def iter_main_texts(self):
        """Yield the name and path of the first shard and of a small text."""
        yield "enwiki-00", self.first_shard
        yield "Macbeth, 100 KB", self.small_text

    def iter_texts(self):
        """Yield the name and path of every plain text."""
        yield from self.iter_main_texts()
        yield "enwiki-00 in Cyrillic", self.cyrillic_shard
        yield "five shards", self.joined_shards
        yield from self.multilingual_texts.items()
        for path in self.extra_paths:
            yield path.name, path

    def select_target(self, path, target):
        """Return `target` for the first shard, to which speed targets apply, and `None` for another `path`."""
        return target if path == self.first_shard else None
