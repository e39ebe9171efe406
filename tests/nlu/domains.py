"""Small model-written domains, and what a program would make of a sentence in them."""

import random

from k2garb.decoding.text import parse_text
from k2garb.grammar import Grammar, SlotSpan
from k2garb.nlu.parser import LabelledTurn

TRIP = """#JSGF V1.0; grammar trip;
    public <book> = [i need] a train from <city> {origin} to <city> {dest} [via <city> {stop}] [on <day> {day}];
    public <list> = trains [from <city> {origin} to <city> {dest}];
    public <query> = is [the] (heater | fan) {device} on;
    public <pin> = [my pin is] <builtin.digits.4..4> {pin};
    public <timer> = wait [for] <builtin.number.1..20> {minutes} minutes [and <builtin.number.1..59> {seconds} seconds];
    public <window> = open the [(left | right) {side}] window;
    public <order> = i want a [(small | large) {size}] <drink> {drink};
    <city> = leeds | york | bristol | new haven; <day> = monday | friday; <drink> = tea | latte;"""

CITIES = ["Boston", "Denver", "Dallas", "Atlanta", "New York", "Oakland", "Miami", "San Diego", "Tampa", "Reno"]
CITIES += ["Salt Lake City", "Omaha"]
TEMPLATES = {
    "flight": [
        "show flights from {origin} to {dest}",
        "show flights to {dest} from {origin} on {day}",
        "list flights leaving {origin} and arriving in {dest}",
        "find {seats} seats from {origin} to {dest}",
        "flights to {dest} from {origin}",
        "flights from {origin} to {dest} on {day}",
    ],
    "fare": ["what is the fare from {origin} to {dest}", "how much is a ticket to {dest} from {origin}"],
    "lock": ["lock the {door} door", "secure the {door} door"],
}


def jsgf(text=TRIP):
    return Grammar.from_text(text)


def flight_rows(count=90):
    """Return labelled turns as ``build`` reads them."""
    rng, rows = random.Random(0), []
    templates = [(intent, template) for intent, each in TEMPLATES.items() for template in each]
    for number in range(count):
        intent, template = templates[number % len(templates)]
        values = dict(zip(("origin", "dest"), rng.sample(CITIES, 2), strict=True))
        values |= {"day": rng.choice(["monday", "friday", "sunday", "tuesday"]), "seats": rng.randint(2, 6)}
        values["door"] = rng.choice(["front", "back"])
        slots = {name: value for name, value in values.items() if f"{{{name}}}" in template}
        rows.append({"text": template.format(**values), "intent": intent, "slots": slots})
    return rows


def turn(text, intent, **slots):
    """Label a sentence whose values are single words."""
    words = tuple(text.split())
    spans = (SlotSpan(name, word, words.index(word), words.index(word) + 1) for name, word in slots.items())
    return LabelledTurn(words, intent, tuple(spans))


def understand(language, text):
    return parse_text(language, text, language.settings_for(None, False))
