import numpy as np
import pytest

from k2garb import K2garbError
from k2garb.files import read_lines, read_text, write_text


def test_rich_text_is_named_and_not_read_as_words(tmp_path):
    path = tmp_path / "drinks.txt"
    path.write_text("{\\rtf1\\ansi\ntea\\\nlatte}\n")
    with pytest.raises(K2garbError, match="rich text"):
        read_text(path)
    (error,) = read_lines(path)
    assert "rich text" in str(error)


def test_text_never_replaces_a_binary_file(tmp_path):
    path = tmp_path / "language.npz"
    np.savez(path, costs=[1, 2])
    with pytest.raises(K2garbError, match="would overwrite a binary file"):
        write_text(path, "text")
    assert np.load(path)["costs"].tolist() == [1, 2]


@pytest.mark.parametrize("earlier", [b"", b"old", "old".encode("utf-16"), b"cut off by a crash\0\0\0"])
@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz"])
def test_text_replaces_text(tmp_path, name, earlier):
    (tmp_path / name).write_bytes(earlier)
    for text in ("new", "newer"):
        write_text(tmp_path / name, text)
        assert read_text(tmp_path / name) == text
