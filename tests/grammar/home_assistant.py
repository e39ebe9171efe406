"""Home Assistant's repository as the real hassil reads it, and the repository's own tests."""

import yaml
from hassil import Intents, TextSlotList, merge_dict, recognize_best

AREA = "The Caller's Area"


def read(path):
    return yaml.load(path.read_text(encoding="utf-8"), yaml.CSafeLoader)


def hassil_intents(top, language, *custom):
    whole = {"intents": {}, "lists": {}, "expansion_rules": {}} | read(top / "sentences" / language / "_common.yaml")
    for path in [*top.glob("lists/*.yaml"), *top.glob(f"lists/{language}/*.yaml")]:
        whole["lists"] |= read(path)["lists"]
    for path in top.glob(f"rules/{language}/*.yaml"):
        whole["expansion_rules"] |= read(path)["expansion_rules"]
    schema = read(top / "intents.yaml")
    for path in sorted(top.glob(f"sentences/{language}/*/*.yaml")):
        combination = schema[path.parent.name]["slot_combinations"][path.stem]
        for data in read(path)["data"]:
            needs = {"area": {"slot": True}} if combination.get("context_area") else {}
            if domains := data.pop("name_domains", None):
                needs["domain"] = combination["name_domain_groups"][domains] if isinstance(domains, str) else domains
            slots = {"domain": data["inferred_domain"]} if "inferred_domain" in data else {}
            block = data | {"requires_context": needs, "slots": slots}
            merge_dict(whole, {"intents": {path.parent.name: {"data": [block]}}})
    for path in custom:
        extra = read(path)
        for intent in extra["intents"].values():
            for data in intent["data"]:
                data["metadata"] = {"custom": True}
        merge_dict(whole, extra)
    return Intents.from_dict(whole)


def home_lists(fixtures):
    """Return the lists of a test file, as k2garb takes them."""
    sections = {"name": "entities", "area": "areas", "floor": "floors"}
    return {name: fixtures.get(section, []) for name, section in sections.items()}


def hassil_meaning(text, intents, lists):
    slot_lists = {
        name: TextSlotList.from_tuples(
            [(e["name"], e["name"], {"domain": e["domain"]} if "domain" in e else {}) for e in entries],
            allow_template=False,
        )
        for name, entries in lists.items()
    }
    options = {"intent_context": {"area": AREA}, "best_slot_name": "name", "best_metadata_key": "custom"}
    result = recognize_best(text, intents, slot_lists, default_response=None, **options)
    return result and (result.intent.name, {n: e.value for n, e in result.entities.items()}, result.response)


def our_meaning(text, grammar):
    match = grammar.match_text(text)
    return (match.intent, match.slots, match.response) if match else None


def repository_tests(top, language):
    """Yield each test file's intent, lists and sentences."""
    for path in sorted(top.glob(f"tests/{language}/*/*.yaml")):
        tests = read(path)
        yield path.parent.name, home_lists(tests), [text for group in tests["tests"] for text in group["sentences"]]
