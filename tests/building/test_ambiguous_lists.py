import pytest

from k2garb import K2garbError, load_grammar
from k2garb.building.list_files import read_list


@pytest.mark.parametrize("read", [lambda path: read_list("drink", path), load_grammar])
@pytest.mark.parametrize(
    ("text", "cause"),
    [("1. tea\n2. latte\n", "a.txt:1.*count the lines"), ("tea\nlatte # hot\n", "a.txt:2.*a comment")],
)
def test_numbering_and_trailing_comments_never_become_words(tmp_path, read, text, cause):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(K2garbError, match=cause):
        read(tmp_path / "a.txt")


def test_numbers_and_hashes_that_are_said_stay(tmp_path):
    (tmp_path / "a.txt").write_text('"1. Stock"\n"2. Stock"\nC# major\nroom # 4\n')
    assert list(read_list("place", tmp_path / "a.txt").weights) == ["1. Stock", "2. Stock", "C# major", "room # 4"]


def test_only_a_column_of_weights_leaves_a_member_out(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("name,weight\ntea,2\nwater,0\n")
    assert read_list("drink", path).weights == {"tea": 2}
    path.write_text("name,price\ntea,2\nwater,0\n")
    with pytest.raises(K2garbError, match="The price of 'water' is 0"):
        read_list("drink", path)
