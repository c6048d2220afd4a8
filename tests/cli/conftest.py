import pytest


@pytest.fixture
def corpus_file(write_file, topics):
    return write_file("topics.txt", "\n".join(topics))
