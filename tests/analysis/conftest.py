import pytest
from support.topic_texts import SWAP, compare_texts, generate_documents


@pytest.fixture(scope="session")
def swap_comparison():
    return compare_texts(generate_documents(80, 1), generate_documents(120, 2, SWAP))


@pytest.fixture
def table(write_file):
    """A table in which two words are swapped from 1950 on, which is also when the party is Blue."""
    rows = ["text,year,party,speaker"]
    for index, text in enumerate(generate_documents(80, 0)):
        party = " red" if index % 2 else "Red"
        rows.append(f"{text},{1900 + index % 50},{party},s0{index % 10}")
    for index, text in enumerate(generate_documents(80, 1, SWAP)):
        rows.append(f"{text},{1950 + index % 50},Blue,s1{index % 10}")
    return write_file("table.csv", "\n".join(rows))
