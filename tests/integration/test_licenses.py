"""The license notices that the wheel carries."""

import runpy
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_third_party_notices_match_cargo_lock():
    script = runpy.run_path(ROOT / "scripts/write_licenses.py")
    is_current = script["OUTPUT_PATH"].read_text(encoding="utf-8") == script["format_notices"]()
    assert is_current, "Run python scripts/write_licenses.py."
