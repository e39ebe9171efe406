import pytest

from k2garb.text.marks import without_marks


@pytest.mark.parametrize(
    ("text", "plain", "with_garbage"),
    [
        ("[noise] to {lip smack} rome ++BREATH++", "to rome", "to rome"),
        ("<s> <SIL> yes (laughs) *cough* </s>", "yes", "yes"),
        ("to ber- berlin -lin", "to berlin", "to GARB berlin GARB"),
        ("%hesitation [um] <unk> [unintelligible] (( ))", "", "GARB GARB GARB GARB GARB"),
        ("to ((new york))", "to new york", "to new york"),
        ("<city> (the old one) e-mail -5 10% 2 * 3", *["<city> (the old one) e-mail -5 10% 2 * 3"] * 2),
    ],
)
def test_marks_go_and_words_stay(text, plain, with_garbage):
    assert without_marks(text).split() == plain.split()
    assert without_marks(text, "GARB").split() == with_garbage.split()


def test_a_class_may_have_a_marks_name():
    assert without_marks("play <music>", keep={"<music>"}) == "play <music>"
