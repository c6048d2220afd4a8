"""Detection of the evaluation task."""

import compsem as cs
import pytest
from compsem.evaluate.datasets.detection import detect_task


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cup mug 7.5\ncup jug 2\n", "similarity"),
        (": capitals\nparis france rome italy\n", "analogies"),
        ("old dog\tyoung cat\t2.5\n", "phrases"),
        ("compound,compositionality\nred tape,0.5\n", "compounds"),
        ("adjective,noun,metaphorical\nbright,idea,y\n", "metaphors"),
    ],
)
def test_detect_task_uses_content(write_file, text, expected):
    assert detect_task(write_file("test_set", text), None, None, "utf-8") == expected


def test_detect_task_reports_malformed_phrase_table(write_file):
    with pytest.raises(cs.DataError, match="line 2"):
        detect_task(write_file("test_set", "old dog\tyoung cat\t2.5\nred car\told dog\n"), None, None, "utf-8")
