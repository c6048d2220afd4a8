"""What an install must be able to do, with nothing but one extra: python tests/support/smoke.py base|EXTRA"""

import importlib.metadata
import importlib.util
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import compsem as cs

SOURCE_DIRECTORY = Path(__file__).resolve().parents[2] / "python/compsem"
STORY = "The widow sold her boat."


def run_cli(*arguments):
    return subprocess.check_output([sys.executable, "-m", "compsem", *arguments], text=True)


def list_model_files(package_directory):
    return sorted(os.listdir(package_directory / "discourse/models"))


def check_base():
    assert not any(map(importlib.util.find_spec, ("torch", "spacy", "pyarrow")))
    assert json.loads(run_cli("build", "text.txt", "-o", "s", "--dim", "8", "--json"))["dim"] == 8
    assert run_cli("compose", "s", "t1w1 t1w2").startswith("t1w")
    assert cs.build("text.txt", 8, method="hybrid").neighbors("t2w2")[0][0].startswith("t2w")
    assert not any(shift.significant for shift in cs.compare(*[cs.Corpus("text.txt", documents="line")] * 2).shifts)
    assert list_model_files(Path(cs.__file__).parent) == list_model_files(SOURCE_DIRECTORY)
    assert Path(cs.__file__).with_name("_core.pyi").exists()
    license_files = {path.name for path in importlib.metadata.files("compsem") if "licenses" in path.parts}
    assert license_files == {"LICENSE", "NOTICE", "THIRD-PARTY.txt"}


def check_text():
    assert cs.discourse.resolve(STORY).rewrite() == "The widow sold the widow's boat."
    assert len(cs.discourse.relations("Max fell because John pushed him.").units) == 2


def check_torch():
    trees = [cs.Tree.from_brackets(brackets) for brackets in ("(1 (1 fine) (2 film))", "(0 (0 dull) (2 film))")] * 20
    cs.neural.train_sentiment(trees, dim=8, state_dim=8).save("m")
    assert run_cli("predict", "m", "dull film").startswith("0\t")


def check_encoder():
    assert cs.discourse.resolve(STORY, model="accurate").chains[0][1].text == "her"


def check_sklearn():
    assert cs.Vectorizer(2).fit_transform(["a b", "b c", "c d"]).shape == (3, 2)


def check_tables():
    import openpyxl
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.table({"text": ["a b"]}), "t.parquet")
    book = openpyxl.Workbook()
    book.active.append(["text"])
    book.active.append(["a b"])
    book.save("t.xlsx")
    assert list(cs.Corpus(["t.parquet", "t.xlsx"], text_column="text")) == [["a", "b"]] * 2


def check_plot():
    cs.plot(cs.build("text.txt", 8), "t1w1", "p.png")
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


def check_dask():
    from distributed import Client

    with Client(n_workers=1, processes=False, dashboard_address=None) as client:
        assert cs.count("text.txt", client=client).total == cs.count("text.txt").total


def check_demo():
    assert "railroads" in run_cli("demo")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        os.chdir(directory)
        rng = random.Random(0)
        lines = (" ".join(f"t{line % 8}w{rng.randrange(30)}" for _ in range(12)) for line in range(2000))
        Path("text.txt").write_text("\n".join(lines))
        globals()[f"check_{sys.argv[1]}"]()
        os.chdir(Path.home())
