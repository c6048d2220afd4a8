import bz2
import gc
import gzip
import io
import lzma
import pickle
import tarfile
import zipfile
from pathlib import Path

import compsem as cs
import pytest
from compression import zstd
from compsem.corpus.document_names import get_document_names
from compsem.corpus.readers.file_source import reserve_window_memory

REPORTED = Path(__file__).parents[1] / "cases" / "reported"
MEMBERS = {"texts/b_1991.txt": b"wool tax\n", "texts/a_1990.txt": b"salt tax\n", "__MACOSX/._a.txt": b"\0\0"}
VECTORS = b"2 2\noak 1 0\nelm 0 1\n"
ARCHIVE_NAMES = ["a.zip", "a.tar", "a.tar.gz", "a.tar.bz2", "a.tar.xz", "a.tar.zst"]


def write_archive(path, members):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        return path
    with tarfile.open(path, "w:" + path.suffix[1:].removeprefix("tar")) as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return path


@pytest.mark.parametrize("compress", [bz2.compress, lzma.compress, zstd.compress])
def test_compressed_streams_are_concatenated_and_checked(write_file, compress):
    content = compress(b"salt tax\n") + compress(b"wool tax\n")
    assert list(cs.Corpus(write_file("a.txt", content))) == [["salt", "tax"], ["wool", "tax"]]
    with pytest.raises(cs.DataError, match="cut off or damaged"):
        list(cs.Corpus(write_file("b.txt", content[:-5]), on_error="skip"))


def test_table_suffix_precedes_compression_suffix(write_file):
    with pytest.raises(cs.DataError, match="is a table"):
        cs.Corpus(write_file("a.csv.xz", lzma.compress(b"id,text\n1,salt\n")))


@pytest.mark.parametrize("name", ARCHIVE_NAMES)
def test_archive_is_read_like_directory(tmp_path, name):
    corpus = cs.Corpus(write_archive(tmp_path / name, MEMBERS), documents="file", filename_pattern="{id}_{year}.txt")
    assert list(corpus) == [["salt", "tax"], ["wool", "tax"]]
    assert get_document_names(corpus, 2, None) == ["a_1990.txt", "b_1991.txt"]
    assert list(corpus.filter(year=1991)) == [["wool", "tax"]]
    assert cs.count(corpus, min_count=1).summary.hidden_files == 1


@pytest.mark.parametrize("name", ARCHIVE_NAMES)
def test_truncated_archive_is_refused(tmp_path, name):
    path = write_archive(tmp_path / name, {"a.txt": bytes(range(33, 127)) * 100})
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(cs.DataError, match="cut off or damaged"):
        list(cs.Corpus(path))
    with pytest.raises(cs.DataError):
        cs.read_vectors(path)


def test_archive_without_suffix_is_recognized(tmp_path):
    path = write_archive(tmp_path / "a.tar.gz", MEMBERS).rename(tmp_path / "download")
    assert list(cs.Corpus(path)) == [["salt", "tax"], ["wool", "tax"]]


def test_zip_checksum_is_verified(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.txt", "salt tax")
    (tmp_path / "a.zip").write_bytes((tmp_path / "a.zip").read_bytes().replace(b"salt", b"malt"))
    with pytest.raises(cs.DataError, match="wrong checksum"):
        cs.Corpus(tmp_path / "a.zip")


def test_archive_holds_compressed_files_and_metadata(tmp_path):
    members = {"t/a.txt.gz": gzip.compress(b"salt"), "t/b.xml": b"<p>wool</p>", "meta.csv": b"file,year\na,1\nb,2\n"}
    corpus = cs.Corpus(write_archive(tmp_path / "a.zip", members), metadata="meta.csv")
    assert list(corpus) == [["salt"], ["wool"]]
    assert corpus.metadata["year"] == [1, 2]


def test_member_paths_and_links_stay_inside_archive(tmp_path):
    (tmp_path / "other.txt").write_text("private")
    path = write_archive(tmp_path / "a.tar", {"../../outside.txt": b"salt", f"{tmp_path}/absolute.txt": b"wool"})
    with tarfile.open(path, "a") as archive:
        for link_type in (tarfile.SYMTYPE, tarfile.LNKTYPE):
            link = tarfile.TarInfo(f"link{link_type.decode()}.txt")
            link.type = link_type
            link.linkname = str(tmp_path / "other.txt")
            archive.addfile(link)
    assert sorted(cs.Corpus(path)) == [["salt"], ["wool"]]
    assert sorted(child.name for child in tmp_path.iterdir()) == ["a.tar", "other.txt"]


def test_pickled_archive_outlives_its_extraction(tmp_path):
    corpus = cs.Corpus(write_archive(tmp_path / "a.zip", MEMBERS))
    extracted_path = Path(corpus.text_source.sources[0].path)
    pickled = pickle.dumps(corpus)
    del corpus
    gc.collect()
    assert not extracted_path.exists()
    assert list(pickle.loads(pickled)) == [["salt", "tax"], ["wool", "tax"]]


def test_archive_beside_its_files_is_not_counted_twice(tmp_path, caplog):
    (tmp_path / "a.txt").write_bytes(b"salt")
    write_archive(tmp_path / "texts.zip", {"a.txt": b"salt"})
    assert list(cs.Corpus(tmp_path)) == [["salt"]]
    assert "texts.zip" in caplog.text


@pytest.mark.parametrize("name", ARCHIVE_NAMES)
def test_read_vectors_streams_only_member(tmp_path, name):
    assert cs.read_vectors(write_archive(tmp_path / name, {"._v": b"\0", "v.txt": VECTORS})).words == ["oak", "elm"]
    with pytest.raises(cs.DataError, match=r"several files.*v\.txt"):
        cs.read_vectors(write_archive(tmp_path / name, {"v.txt": VECTORS, "w.txt": VECTORS}))


def test_reported_archives_are_read():
    assert list(cs.Corpus(REPORTED / "corpus_bzip2.txt.bz2")) == [
        cs.tokenize(line)
        for line in bz2.decompress((REPORTED / "corpus_bzip2.txt.bz2").read_bytes()).decode().splitlines()
    ]
    assert cs.read_vectors(REPORTED / "vectors_archive.zip").words == ["oak", "elm"]


def test_unbounded_expansion_is_refused(write_file):
    frame = zstd.compress(b" " * (1 << 24))
    with pytest.raises(cs.DataError, match="expands to more than"):
        cs.Corpus(write_file("a.txt.zst", frame * 40)).vocabulary()


def test_zstd_window_counts_against_memory(write_file):
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 30})
    content = compressor.compress((b" " * 1023 + b"\n") * 20_000) + compressor.flush()
    text_source = cs.Corpus(write_file("a.txt.zst", content), documents="paragraph").text_source
    assert list(reserve_window_memory(text_source, 100_000_000)[0].iter_texts()) == []
    with pytest.raises(cs.MemoryBudgetError, match=r"zstd window of 10\d\d MB"):
        list(reserve_window_memory(text_source, 60_000_000)[0].iter_texts())
