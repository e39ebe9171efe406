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
    with pytest.raises(K2garbError, match="'price' could be weights, or other data"):
        read_list("drink", path)


@pytest.mark.parametrize("heading", ["", "name\n", "Item\n"])
def test_a_tables_heading_is_no_member_and_a_numbered_name_is(write, heading):
    assert read_list("device", write("a.csv", f"{heading}lamp 1\nlamp 2\n")).weights == {"lamp 1": 1, "lamp 2": 1}


@pytest.mark.parametrize(
    ("heading", "readings"),
    [("drink,price\n", "weights, or other data"), ("name,ID\n", "weights, or other data"), ("", "weights or ids")],
)
def test_numbers_that_could_be_other_data_are_weights_only_if_called_so(write, heading, readings):
    rows = "tea,1\nlatte,2\nchai,3\nmocha,4\n"
    with pytest.raises(K2garbError, match=readings):
        read_list("drink", write("a.csv", heading + rows))
    weights = read_list("drink", write("a.csv", "name,weight\n" + rows)).weights
    assert weights == {"tea": 1, "latte": 2, "chai": 3, "mocha": 4}
