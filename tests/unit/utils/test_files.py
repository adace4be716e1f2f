import pytest

from nova_vad.utils.files import memoize_last_call, write_text


@pytest.fixture
def path(tmp_path):
    write_text(tmp_path / "file", "a")
    return tmp_path / "file"


@pytest.fixture
def read_copies():
    return memoize_last_call(lambda path, count: [path.read_text()] * count)


def test_repeated_call_returns_the_memoized_result(path, read_copies):
    assert read_copies(path, 1) is read_copies(path, 1)


def test_changed_file_invalidates_the_memoized_result(path, read_copies):
    read_copies(path, 1)
    write_text(path, "b")
    assert read_copies(path, 1) == ["b"]


def test_changed_argument_invalidates_the_memoized_result(path, read_copies):
    read_copies(path, 1)
    assert read_copies(path, 2) == ["a", "a"]
