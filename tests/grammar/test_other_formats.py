"""Files that are not what they might be taken for."""

import pytest

from k2garb import K2garbError
from k2garb.grammar import Grammar, ListEntry, list_entries
from k2garb.grammar.formats.detect import detect_format
from k2garb.grammar.tools.check import check_grammar
from tests.grammar.reference import sentences
from tests.grammar.writing import jsgf, refusal, slots, xml

RHINO = """context:
  expressions:
    wait: ["attends $pv.TwoDigitInteger:n secondes", "ouvre (la, l') $thing:thing"]
  slots: {thing: [armoire, porte]}
"""


@pytest.mark.parametrize(
    ("path", "text", "named"),
    [
        ("sentences.ini", "[Kettle]\n(start | stop) the kettle\n", "Rhasspy"),
        ("nlu.yml", "version: '3.1'\nnlu:\n- intent: greet\n  examples: |\n    - hi\n", "Rasa"),
        ("model.json", '{"interactionModel": {"languageModel": {"intents": []}}}', "Alexa"),
        ("g.gsl", ";GSL2.0\n.Main [ yes no ]\n", "GSL"),
        ("g.bnf", "<a> ::= yes | no\n", "BNF"),
        ("g.fsg", "FSG_BEGIN a\nNUM_STATES 2\n", "FSG"),
        ("keys", "stop /1e-20/\n", "keyword list"),
        ("g.dict", ";;; Words\nGO  G OW1\nGO(2)  G AH0\nSTOP  S T AA1 P\n", "pronunciation dictionary"),
        ("dict", "GO [go] g ow sp\nSTOP s t aa p sp\n", "pronunciation dictionary"),
        ("g.txt", "yes\t0.9\tj ɛ s\nno\tn ə ʊ\n", "pronunciation dictionary"),
        ("g.txt", "go g o |\nstop s t o p |\n", "pronunciation dictionary"),
        ("lm", "\\data\\\nngram 1=2\n", "ARPA"),
        ("G.txt", "0 1 turn turn\n1 2 on on 0.5\n2\n", "OpenFst"),
        ("g.csv", "phrase, intent\nstop it, halt\n", "table"),
        ("g.txt", "stop it,halt\ngo on,resume\n", "table"),
        ("g.txt", "stop it\thalt\ngo on\tresume\n", "table"),
        ("g.txt", "commands:\n  - stop\n  - go\n", "keys and values"),
        ("g.YAML", "commands:\n  - stop\n", "only commands"),
        ("g.json", '[{"text": "stop", "intent": "halt"}]', "records"),
    ],
)
def test_another_format_is_named(path, text, named):
    assert named in refusal(text, path).cause


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("g.txt", "Yes, please\nNo, thanks\n"),
        ("g.csv", 'Phrase\n"Yes, please",\nno thanks,\n'),
        ("g", '[\n "yes please", "no thanks",\n "[unk]"\n]'),
        ("g.yaml", "- yes please\n- no thanks\n"),
    ],
)
def test_lists_of_phrases(path, text):
    assert sentences(Grammar.from_text(text, path).to_fsa()).keys() == {"yes please", "no thanks"}


def test_vosks_unknown_word_inside_a_phrase_is_a_wildcard():
    assert sentences(Grammar.from_text('["call [unk]"]').to_fsa()).keys() == {"call GARB"}


@pytest.mark.parametrize(
    "text",
    [
        "#JSGF V1.0; grammar g; public <a> = turn on (fan | - {x=1});",
        xml('<rule id="main">on <one-of><item>fan</item><item>--</item></one-of></rule>'),
        'intents: {a: {data: [sentences: ["on {d}"]]}}\nlists: {d: {values: [fan, "-"]}}',
    ],
)
def test_an_alternative_with_no_words_is_refused(text):
    assert "has no words to say" in refusal(text).cause


def test_srgs_without_a_version_and_with_voicexml_types():
    text = xml('<rule id="main">pay <ruleref uri="builtin:currency"/></rule>').replace(' version="1.0"', "")
    assert slots(Grammar.from_text(text), "pay five dollars") == {"value": "USD5.00"}


def test_the_locale_is_for_a_grammar_that_declares_none():
    french = Grammar.from_text(RHINO, locale="fr-FR")
    assert (french.locale, slots(french, "attends vingt secondes")) == ("fr", {"n": 20})
    assert not french.match_text("attends twenty secondes")
    assert slots(french, "ouvre l'armoire") == slots(french, "ouvre armoire") == {"thing": "armoire"}
    assert slots(french.with_lists({"thing": ["étagère"]}), "ouvre l'étagère") == {"thing": "étagère"}
    assert [finding.kind for finding in check_grammar(Grammar.from_text(RHINO))] == ["locale"]
    assert list(Grammar.from_text("IŞIK 2\nKAPI İÇİN", locale="tr").words) == ["ışık", "iki", "kapı", "için"]
    with pytest.raises(K2garbError, match="declares the language de, not fr"):
        Grammar.from_text("#JSGF V1.0 UTF-8 de; public <a> = ja;", locale="fr")


def test_list_values_are_any_json():
    grammar = jsgf("public <a> = <d> {d}; <d> = <VOID>;")
    values = [{"sku": 7}, [1], True, 1, 1.5, False, 0]
    lists = [list_entries({"tea": value}) for value in values]
    assert len(set(lists)) == len(values) and lists[0] == (ListEntry("tea", {"sku": 7}),)
    assert repr([slots(grammar.with_lists({"d": each}), "tea")["d"] for each in lists]) == repr(values)


def test_phrases_with_letters_are_no_dictionary():
    assert detect_format("PLAN B\nSAY AH\nPLAY M T V\nCALL B B C\n", "g.txt") == "phrases"
