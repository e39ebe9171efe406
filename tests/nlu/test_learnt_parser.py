import json
import pickle

import pytest

from k2garb.building.build import build_language
from k2garb.building.config import Config
from k2garb.decoding.decision import decide
from k2garb.decoding.hypothesis import GreedyWord, Hypothesis, Mismatch, PathWord, Rival
from k2garb.decoding.turn import TurnContext
from k2garb.grammar import Grammar, SlotSpan
from k2garb.language.language import Language
from k2garb.nlu.parser import Domain, LabelledTurn
from k2garb.nlu.parsers import train_parser
from k2garb.nlu.written import as_typed
from tests.nlu.domains import flight_rows, jsgf, turn, understand


@pytest.fixture(scope="module")
def trip():
    return build_language(Config(), jsgf())


@pytest.fixture(scope="module")
def flights(tmp_path_factory):
    """A language from labelled turns alone, after it has been stored."""
    folder = tmp_path_factory.mktemp("flights")
    (folder / "turns.jsonl").write_text("".join(json.dumps(row) + "\n" for row in flight_rows()))
    build_language(Config(text=(str(folder / "turns.jsonl"),), parser="crf")).save(folder)
    return Language.load(folder)


@pytest.mark.parametrize(
    ("text", "intent", "slots"),
    [
        ("a train to york from leeds", "book", {"origin": "leeds", "dest": "york"}),
        ("Okay, train from new haven to york, please", "book", {"origin": "new haven", "dest": "york"}),
        ("on friday a train to leeds from york", "book", {"origin": "york", "dest": "leeds", "day": "friday"}),
        ("a train from leeds via york to bristol", "book", {"origin": "leeds", "stop": "york", "dest": "bristol"}),
        ("wait 30 seconds and 5 minutes", "timer", {"minutes": 5, "seconds": 30}),
        ("i want a tea large", "order", {"size": "large", "drink": "tea"}),
        ("right open the window", "window", {}),
    ],
)
def test_a_grammar_alone_understands_another_order(trip, text, intent, slots):
    result = understand(trip, text)
    assert (result.status, result.intent, result.slots) == ("accepted", intent, slots)


@pytest.mark.parametrize(
    "text",
    [
        "a train to york from paris",
        "a train to york from leeds but not on friday",
        "a train to york from leeds via",
        "a train to york from leeds bristol",
        "a train to york from leeds on monday or friday",
        "is my pin one two three four",
        "my pin is one two three",
        "oh one two three four",
        "the heater is on",
        "for thirty minutes wait",
        "close the left window",
        "wait 5 minutes and 20 5 seconds",
        "wait 5 minutes and 20-5 seconds",
        "a train from to york leeds",
        "Open the window. Just the one upstairs.",
        "the left window",
        "open the left window in ten minutes",
    ],
)
def test_a_grammar_alone_refuses_what_may_mean_something_else(trip, text):
    assert understand(trip, text).status == "rejected"


@pytest.mark.parametrize(("text", "intent"), [("a train to york", "book"), ("trains to york", "list")])
def test_a_partial_frame_is_the_candidate(trip, text, intent):
    candidate = understand(trip, text).candidate
    assert (candidate.intent, candidate.slots, candidate.missing) == (intent, {"dest": "york"}, ["origin"])


def test_a_candidate_keeps_the_roles_of_its_values(trip):
    candidate = understand(trip, "a sleeper train to york from leeds").candidate
    assert (candidate.slots, candidate.missing) == ({"origin": "leeds", "dest": "york"}, [])


def test_one_number_does_not_fill_two_slots():
    rule = "public <zone> = set zone <builtin.number.1..30> {zone} to <builtin.number.1..30> {heat};"
    assert understand(build_language(Config(), jsgf(f"#JSGF V1.0; {rule}")), "set zone to 23").status == "rejected"


def test_a_partial_frame_may_begin_with_a_value():
    rule = "public <go> = a (train | bus) {mode} from <c> {origin} to <c> {dest}; <c> = leeds | york;"
    result = understand(build_language(Config(), jsgf(f"#JSGF V1.0; {rule}")), "a bus to york")
    assert (result.candidate.slots, result.candidate.missing) == ({"mode": "bus", "dest": "york"}, ["origin"])
    assert result.reason.startswith("missing slot")


def test_only_what_a_command_lacks_is_missing(flights):
    assert understand(flights, "lock the door").candidate.missing == ["door"]
    for text in ("how much is the fish", "boston"):
        candidate = understand(flights, text).candidate
        assert not (candidate and candidate.missing)


def test_a_value_that_its_slot_does_not_take_is_named(trip):
    assert understand(trip, "a train to paris from york").reason == "extra words: the slot 'dest' does not take 'paris'"


def test_a_list_given_at_run_time_closes_an_open_slot(flights):
    language = flights.with_lists({"dest": {"Lima": "LIM"}})
    assert understand(language, "flights to lima from reno").slots == {"origin": "Reno", "dest": "LIM"}
    assert understand(language, "flights to omaha from reno").status == "rejected"


def test_a_command_needs_the_words_that_carry_its_intent():
    cities = ["rome", "oslo", "lima", "york"]
    wordings = ["i don't need my flight to {}", "i want to cancel my ticket to {}", "i need to cancel a trip to {}"]
    turns = [turn(wording.format(city), "cancel", city=city) for wording in wordings for city in cities]
    parser = train_parser(turns, Domain())

    def is_refused(text):
        parse = parser.parse(text.split(), Domain())
        content = [word for i, word in enumerate(text.split()) if i in parse.skipped and word not in ("i", "my")]
        return bool(parse.certainties[0].objection or content)

    assert not is_refused("i need to cancel my ticket to rome")
    assert is_refused("i need my flight to rome")
    assert is_refused("i don't need to cancel my flight to rome")


def spoken(language, greedy, rivals=(), log_prob=0.0):
    """Decide on speech whose words the acoustic model has given, the last with ``log_prob``."""

    class Scorer:
        family = "subwords"

        def mismatch(self, first, stop, words):
            return Mismatch(0.0, 0.0)

    words = greedy.split()
    timed = [GreedyWord(word, n, n + 1, log_prob * (n == len(words) - 1)) for n, word in enumerate(words)]
    best = [PathWord(word, n, n + 1) for n, word in enumerate(words)]
    hypothesis = Hypothesis(best, timed, Scorer(), rivals=[Rival(text.split(), margin) for text, margin in rivals])
    return decide("0", TurnContext(hypothesis, language, language.settings_for(None, True)))


def test_a_new_value_in_speech_must_be_clear_and_no_rare_word(flights):
    assert spoken(flights, "show flights from boston to chicago").slots["dest"] == "chicago"
    for city, log_prob in [("chicago", -2.0), ("zanzybarr", 0.0)]:
        result = spoken(flights, f"show flights from boston to {city}", log_prob=log_prob)
        assert (result.status, result.candidate.slots["dest"]) == ("rejected", city)
        assert "may be misheard" in result.reason


def test_a_close_rival_rejects_a_learnt_command_only_if_it_means_something_else(flights):
    said = "find four seats from reno to tampa"
    assert spoken(flights, said, rivals=[("find four seats from reno to the tampa", 0.1)]).status == "accepted"
    assert spoken(flights, said, rivals=[("find five seats from reno to tampa", 4.5)]).status == "accepted"
    assert spoken(flights, said, rivals=[("find five seats from reno to tampa", 0.1)]).status == "rejected"


def test_lists_given_at_run_time_reach_the_parser(trip):
    language = trip.with_lists({"city": {"Milton Keynes": "MKC", "Hull": "HUL"}, "drink": ["Flat White", "Chai"]})
    assert understand(language, "a train to milton keynes from hull").slots == {"origin": "HUL", "dest": "MKC"}
    assert understand(language, "a train to york from hull").status == "rejected"
    assert understand(language, "i want a flat white today").candidate.slots == {"drink": "Flat White"}


def test_no_case_that_must_be_refused_is_accepted(shared):
    folder, languages = shared("cases/meaning"), {}
    for line in (folder / "sentences.txt").read_text().splitlines():
        if not line.startswith("#"):
            name, kind, text, _ = line.split("|")
            if name not in languages:
                languages[name] = build_language(Config(grammar=(str(folder / name),)))
            if kind != "repair":
                accepted = understand(languages[name], text).status == "accepted"
                assert accepted == (kind in ("plain", "harmless")), text


@pytest.mark.parametrize(
    ("text", "intent", "slots"),
    [
        ("list flights to reno from salt lake city", "flight", {"origin": "Salt Lake City", "dest": "Reno"}),
        ("show flights from boston to zanzibar", "flight", {"origin": "Boston", "dest": "zanzibar"}),
        ("find twelve seats from reno to tampa", "flight", {"seats": 12, "origin": "Reno", "dest": "Tampa"}),
        ("Hey Jarvis, what is the fare to Omaha from Miami, thanks", "fare", {"origin": "Miami", "dest": "Omaha"}),
    ],
)
def test_labelled_turns_teach_roles_types_and_new_values(flights, text, intent, slots):
    result = understand(flights, text)
    assert (result.status, result.intent, result.slots, result.in_grammar) == ("accepted", intent, slots, False)


@pytest.mark.parametrize(
    "text",
    [
        "unlock the front door",
        "don't lock the front door",
        "did you lock the front door",
        "the front door",
        "um, a front door please",
        "lock the garage door",
        "lock the front door in ten minutes",
        "lock the front door on monday",
        "show flights from boston to denver except on monday",
        "show flights from boston to anywhere but denver",
        "show flights from boston to denver to dallas",
        "show flights from boston",
        "show flights from boston to denver via zanzibar",
        "can reno list flights from boston",
        "find many seats from reno to tampa",
        "boston",
        "my cat sleeps all day",
    ],
)
def test_labelled_turns_do_not_excuse_unknown_words(flights, text):
    assert understand(flights, text).status == "rejected"


def test_a_language_with_a_parser_goes_to_another_process(flights, trip):
    for language, text in [(flights, "flights from reno to omaha"), (trip, "a train to york from leeds")]:
        result = understand(language, text)
        assert result.status == "accepted"
        assert understand(pickle.loads(pickle.dumps(language)), text).to_dict() == result.to_dict()


def test_a_restrictor_is_accepted_where_the_turns_give_it_a_meaning():
    days = ["monday", "friday", "sunday", "tuesday"]
    turns = [turn(f"wake me except on {day}", "wake", skip=day) for day in days]
    turns += [turn(f"wake me on {day}", "wake", day=day) for day in days]
    parse = train_parser(turns, Domain()).parse(["wake", "me", "except", "on", "friday"], Domain())
    assert (parse.commands[0][2].slots, parse.skipped) == ({"skip": "friday"}, set())


def test_a_new_number_is_written_as_its_slots_labels_are():
    years = {"nineteen eighty": "1980", "nineteen ninety two": "1992", "the sixties": "sixties", "last year": "last"}
    said = {("play", "from", *words.split()): value for words, value in years.items()}
    turns = [LabelledTurn(words, "play", (SlotSpan("year", value, 2, len(words)),)) for words, value in said.items()]
    parse = train_parser(turns, Domain()).parse(["play", "from", "nineteen", "seventy", "nine"], Domain())
    assert parse.commands[0][2].slots == {"year": "1979"}


def test_words_that_imply_a_value_do_not_vanish():
    def asking(text, *values):
        return LabelledTurn(tuple(text.split()), "ask", tuple(SlotSpan("what", value, 0, 0) for value in values))

    turns = [asking("tell address", "addr"), asking("tell price", "cost"), asking("tell hours", "open")]
    parser = train_parser([*turns, asking("tell address plus price", "addr", "cost")] * 3, Domain())
    both = parser.parse(["tell", "address", "plus", "price"], Domain())
    assert (both.commands[0][2].slots, both.skipped) == ({"what": ["addr", "cost"]}, set())
    assert parser.parse(["tell", "hours", "price"], Domain()).skipped


def test_a_turn_without_a_label_teaches_what_is_no_command():
    turns = [turn("lights on", "on"), turn("turn the lights on", "on"), LabelledTurn(("nice", "lights"), None)]
    parser = train_parser(turns, Domain())
    assert not parser.parse(["nice", "lights"], Domain()).commands
    assert parser.parse(["turn", "lights", "on"], Domain()).commands[0][2].intent == "on"


@pytest.mark.parametrize("words", [[], ["GARB"], ["um"], ["york"] * 500])
def test_nothing_or_too_much_is_no_command(trip, words):
    parse = trip.parser.parse(words, Domain(jsgf()))
    assert not parse.commands
    assert all(i in parse.skipped for i in range(len(words)))


@pytest.mark.parametrize(
    ("value", "typed"), [("jan twenty eight", "Jan. 28"), ("4", "four"), ("oslo", "oslo"), ("absent", "absent"), (4, 4)]
)
def test_free_text_keeps_its_typed_form(value, typed):
    assert as_typed(value, "Book four in Oslo on Jan. 28, please.", "en") == typed


def test_a_stuttered_value_is_no_list():
    rules = "public <design> = <wish> [and <wish>]; <wish> = (red | blue) {color} tiles;"
    language = build_language(Config(), Grammar.from_text(f"#JSGF V1.0; grammar tiles; {rules}"))
    assert understand(language, "red red tiles please").slots == {"color": "red"}
    assert understand(language, "red blue tiles please").status == "rejected"
