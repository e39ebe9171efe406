"""Home Assistant's published sentences and users' own, against the real hassil."""

import json

import pytest

from k2garb import K2garbError
from k2garb.grammar import Grammar, load_grammar, read_entries
from k2garb.grammar.tools.check import check_grammar
from tests.grammar.home_assistant import AREA, hassil_intents, hassil_meaning, our_meaning, repository_tests

HOME = {
    "name": [
        {"name": "Front Door", "domain": "lock"},
        {"name": "Kitchen Light", "domain": "light"},
        {"name": "Garage", "domain": "cover"},
        {"name": "Garage", "domain": "light"},
        {"name": "TV", "domain": "media_player"},
    ],
    "area": [{"name": "Kitchen"}],
    "floor": [],
}
CUSTOM = """language: en
intents:
  Bedtime: {data: [{sentences: ["<turn> off the lights", "good night"], response: sleep}]}
lists:
  color: {values: [mauve]}
skip_words: [kindly]
"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


@pytest.mark.parametrize(("language", "every"), [("en", 4), ("de", 20)])
def test_the_repositorys_tests_give_what_hassil_gives(shared, language, every):
    """A sample, since hassil is slow; the first and last sentence of a file differ most."""
    top = shared("formats/home-assistant")
    intents, grammar = hassil_intents(top, language), load_grammar(top, locale=language).with_context({"area": AREA})
    files = list(repository_tests(top, language))
    assert len(files) > 200
    for intent, lists, texts in files[::every]:
        home = grammar.with_lists(lists)
        for text in (texts[0], texts[-1]):
            ours = our_meaning(text, home)
            assert ours == hassil_meaning(text, intents, lists) and ours[0] == intent, text


def test_custom_sentences_are_merged_and_win(shared, tmp_path):
    top = shared("formats/home-assistant")
    own = write(tmp_path / "custom_sentences" / "en" / "mine.yaml", CUSTOM)
    write(tmp_path / "custom_sentences" / "de" / "meine.yaml", "not read: [")
    stored = load_grammar(tmp_path, top, locale="en_US").to_dict()
    grammar = Grammar.from_dict(json.loads(json.dumps(stored))).with_lists(HOME).with_context({"area": AREA})
    intents = hassil_intents(top, "en", own)
    expected = {
        "kindly turn off the lights": "Bedtime",
        "turn on the lights": "HassTurnOn",
        "set kitchen light to mauve": "HassLightSet",
        "turn off the kitchen light": "HassTurnOff",
        "turn off the front door": None,
        "unlock the front door": "HassTurnOff",
        "open the garage": "HassTurnOn",
        "play the previous track please": "HassMediaPrevious",
        "broadcast I want pizza": "HassBroadcast",
        "could you add Fuji apples please to my shopping list": "HassShoppingListAddItem",
    }
    for text, intent in expected.items():
        ours = our_meaning(text, grammar)
        assert ours == hassil_meaning(text, intents, HOME) and (ours and ours[0]) == intent, text
    turn = grammar.segment(["turn", "off", "the", "kitchen", "light", "turn", "on", "the", "lights"])
    assert [match.slots for _, _, match in turn] == [{"name": "Kitchen Light"}, {"domain": "light", "area": AREA}]


def test_one_published_file_has_the_repositorys_rules_and_needs_domains_and_an_area(shared):
    folder = shared("formats/home-assistant/sentences/en/HassTurnOff")
    by_name, here = load_grammar(folder / "name_only.yaml"), load_grammar(folder / "domain_only.yaml")
    assert by_name.with_lists(HOME).match_text("please unlock the front door").response == "lock"
    with pytest.raises(K2garbError, match="'Front Door' in the list name has no domain"):
        by_name.with_lists({"name": ["Front Door"]})
    assert not here.match_text("lights off")
    in_hall = here.with_context({"area": "Hall", "unused": 1})
    assert in_hall.match_text("lights off").slots == {"domain": "light", "area": "Hall"}
    assert not in_hall.with_context({"area": None}).match_text("lights off")
    with pytest.raises(K2garbError, match=r"The sentences are in de, en\. Choose"):
        load_grammar(shared("formats/home-assistant"))


def test_context_is_required_excluded_and_copied():
    grammar = Grammar.from_text("""language: en
intents:
  Off: {data: [{sentences: ["turn off {name}"], excludes_context: {domain: lock}}]}
  Open: {data: [{sentences: ["open {name}"], requires_context: {domain: cover, device_class: {slot: kind}}}]}
  Party: {data: [{sentences: ["party [in {area}]"], requires_context: {area: {value: [Hall, Yard], slot: true}}}]}
lists: {name: {values: [{in: lamp, context: {domain: light}}]}, area: {values: [Attic]}}
""")
    names = [
        {"name": "Door", "entity_id": "lock.door"},
        {"in": "blind", "out": 7, "context": {"domain": "cover", "device_class": "blind"}},
        {"name": "Hatch", "domain": "cover", "aliases": ["trap door"]},
    ]
    home = grammar.with_lists({"name": names}).with_context({"area": "Yard"})
    found = {text: our_meaning(text, home) for text in ("turn off door", "open hatch", "open blind", "party")}
    assert [meaning and meaning[1] for meaning in found.values()] == [
        None,
        None,
        {"name": 7, "kind": "blind"},
        {"area": "Yard"},
    ]
    assert home.has_conditions and not Grammar.from_text("stop").has_conditions
    assert home.match_text("turn off trap door").slots == {"name": "Hatch"}
    assert home.match_text("party in attic").slots == {"area": "Attic"}
    assert not home.with_context({"area": "Cellar"}).match_text("party")


def test_no_way_of_writing_a_locks_domain_gets_past_its_exclusion():
    grammar = Grammar.from_text("""language: en
intents:
  Off: {data: [{sentences: ["turn off {name}"], excludes_context: {domain: lock}}]}
  Unlock: {data: [{sentences: ["unlock {name}"], requires_context: {domain: lock}}]}
""")
    for fields in ({"domain": "Lock"}, {"domain": " lock "}, {"entity_id": "LOCK.door"}):
        home = grammar.with_lists({"name": [{"name": "Door"} | fields]})
        assert not home.match_text("turn off door") and home.match_text("unlock door").intent == "Unlock"
    for fields in ({"domain": ["lock"]}, {"domain": " "}, {"context": {"domain": None}}, {"context": {"domain": ""}}):
        with pytest.raises(K2garbError, match=r"list name has (no|the) domain"):
            grammar.with_lists({"name": [{"name": "Door"} | fields]})
    with pytest.raises(K2garbError, match="area is a list"):
        grammar.with_context({"area": ["Hall"]})


def test_files_of_a_folder_share_rules(tmp_path):
    common = write(tmp_path / "_common.yaml", 'language: en\nexpansion_rules: {dev: "[the] fan"}')
    on = write(
        tmp_path / "on.yaml", 'language: en\nintents: {On: {data: [sentences: ["start <dev>", "raise <name>"]]}}'
    )
    for grammar in (load_grammar(tmp_path), load_grammar(common, on), load_grammar(on)):
        assert grammar.match_text("start the fan").intent == "On"
        assert grammar.with_lists({"name": ["blinds"]}).match_text("raise the blinds").slots == {"name": "blinds"}
    write(tmp_path / "typo.yml", "language: en\nintent: {Off: {data: [sentences: [stop]]}}")
    with pytest.raises(K2garbError, match=r"typo.yml:1: The file has no hassil intents"):
        load_grammar(tmp_path)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("home.yaml", "areas: [Hall]\nentities:\n  - {name: On, id: light.on, aliases: [1.10]}"),
        ("home.JSON", '[{"name": "On", "domain": "light", "aliases": ["1.10"]}]'),
        ("home.csv", "\ufeffMy home\r\nName;Domain;Aliases\r\n\r\nOn;Light;1.10\r\n"),
    ],
)
def test_entities_from_a_file(tmp_path, name, text):
    entries = read_entries("name", write(tmp_path / name, text))
    light = {"domain": "light"}
    assert [(e.name, e.value, e.context) for e in entries] == [("On", None, light), ("1.10", "On", light)]


def test_check_warns_of_a_template_that_is_only_a_name():
    grammar = Grammar.from_text("""language: en
intents:
  Scene:
    data:
      - sentences:
          - "activate <name>"
          - "[activate] <name> [scene]"
          - "{name} (on|now)"
""")
    findings = check_grammar(grammar.with_lists({"name": ["movie"]}))
    assert [(finding.kind, finding.place.line) for finding in findings] == [("bare-name", 7)]
