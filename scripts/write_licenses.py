"""Writes licenses/THIRD-PARTY.txt: the license texts of the crates that the extension links, on any platform.

Run it after a change to Cargo.lock. The notices of code and data that no crate documents are in licenses/bundled/.
"""

import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
OUTPUT_PATH = ROOT / "licenses/THIRD-PARTY.txt"
# The platforms of .github/workflows/wheels.yml.
TARGETS = (
    "x86_64-unknown-linux-gnu",
    "aarch64-unknown-linux-gnu",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
    "x86_64-pc-windows-msvc",
)
LICENSE_FILE_NAME = re.compile(r"licen[sc]e|copying|copyright|notice", re.IGNORECASE)
# License files below a crate's root directory, for C libraries and tables that are compiled in.
NESTED_LICENSE_FILES = {
    "liblzma-sys": ["xz/COPYING.0BSD"],
    "regex-syntax": ["src/unicode_tables/LICENSE-UNICODE"],
    "zstd-sys": ["zstd/LICENSE"],
}
# For a crate that is published without a license file, the crate of the same repository that has one.
LICENSE_SOURCES = {"pulp-wasm-simd-flag": "pulp"}
HEADER = """\
Third-party notices

compsem's extension module statically links the Rust crates below, with the C libraries and data that they include.
A crate under "MIT OR Apache-2.0" is used under MIT. scripts/write_licenses.py generates this file from Cargo.lock.
"""


def run_cargo(*arguments):
    return subprocess.check_output(["cargo", *arguments, "--locked"], cwd=ROOT, encoding="utf-8")


def find_linked_crates():
    """Return the `cargo metadata` entries of the linked crates. Build scripts and procedural macros are not linked."""
    options = ["--package=compsem-bindings", "--edges=normal,no-proc-macro", "--prefix=none", "--color=never"]
    tree = run_cargo("tree", *options, *(f"--target={target}" for target in TARGETS))
    linked_versions = set(re.findall(r"^(\S+) v(\S+)", tree, re.MULTILINE))
    metadata = run_cargo("metadata", "--format-version=1", *(f"--filter-platform={target}" for target in TARGETS))
    registry_crates = [crate for crate in json.loads(metadata)["packages"] if crate["source"]]
    return [crate for crate in registry_crates if (crate["name"], crate["version"]) in linked_versions]


def find_license_files(crate):
    """Return the paths of a crate's license files, without the Apache text if MIT is offered as an alternative."""
    directory = Path(crate["manifest_path"]).parent
    names = sorted(path.name for path in directory.iterdir() if path.is_file() and LICENSE_FILE_NAME.match(path.name))
    offers_mit = re.search(r"MIT( OR |/)Apache-2.0|Apache-2.0( OR |/)MIT", crate["license"])
    if offers_mit and any("mit" in name.lower() for name in names):
        names = [name for name in names if "apache" not in name.lower()]
    if not names:
        raise SystemExit(f"The crate {crate['name']} has no license file. Add it to LICENSE_SOURCES.")
    return [directory / name for name in [*names, *NESTED_LICENSE_FILES.get(crate["name"], [])]]


def read_license_text(path):
    return "\n".join(line.rstrip() for line in path.read_text(encoding="utf-8").splitlines()).strip("\n")


def format_section(title_lines, text):
    rule = "=" * 100
    return "\n".join([rule, *title_lines, rule, "", text, ""])


def format_notices():
    """Return the text of the notices file. Crates with an identical license text share one section."""
    crates = find_linked_crates()
    crates_by_name = {crate["name"]: crate for crate in crates}
    titles_by_text = defaultdict(list)
    for crate in crates:
        source_crate = crates_by_name[LICENSE_SOURCES[crate["name"]]] if crate["name"] in LICENSE_SOURCES else crate
        for path in find_license_files(source_crate):
            file_name = path.relative_to(Path(source_crate["manifest_path"]).parent).as_posix()
            title = f"{crate['name']} {crate['version']} ({crate['license']}): {file_name}"
            titles_by_text[read_license_text(path)].append(title)
    for path in sorted(ROOT.glob("licenses/bundled/*.txt")):
        titles_by_text[read_license_text(path)].append(path.stem)
    return "\n".join([HEADER, *(format_section(titles, text) for text, titles in titles_by_text.items())])


if __name__ == "__main__":
    OUTPUT_PATH.write_text(format_notices(), encoding="utf-8", newline="\n")
