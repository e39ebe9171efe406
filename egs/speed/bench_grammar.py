"""Grammars: compiling long lists, ranges and many rules, and matching beside hassil.

An argument names a checkout of Home Assistant's intents, to time that too.
"""

import json
import random
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from hassil import Intents, recognize
from timing import best_cpu_times, print_section

from k2garb import Language
from k2garb.fsa import optimize, sample
from k2garb.grammar import Grammar, load_grammar

COFFEE = Path(__file__).parents[1] / "coffee" / "coffee.jsgf"
SENTENCES = 20_000

BUILD = """
import resource, sys, time
import numpy
start = time.process_time()
from k2garb.fsa import optimize
from k2garb.grammar import load_grammar
grammar = load_grammar(sys.argv[1])
if sys.argv[2:]:
    grammar = grammar.with_lists({"name": open(sys.argv[2]).read().splitlines()})
arcs = optimize(grammar.to_fsa()).num_arcs
print(time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, arcs)
"""


def made_up_words(rng, count):
    words = set()
    while len(words) < count:
        words.add("".join(rng.choice("bdfgklmnprstv") + rng.choice("aeiou") for _ in range(rng.randint(2, 4))))
    return rng.sample(sorted(words), count)


def made_up_names(rng, count):
    first, last = made_up_words(rng, 5000), made_up_words(rng, count)
    return [f"{rng.choice(first)} {name}".title() for name in last]


def jsgf(*rules):
    return "#JSGF V1.0;\ngrammar bench;\n" + "\n".join(rules)


def many_rules(rng, count):
    verbs, words = made_up_words(rng, 200), made_up_words(rng, 3 * count)
    intents = (f"public <i{n}> = [please] {rng.choice(verbs)} [the] <r{n}> {{thing}};" for n in range(count // 2))
    things = (f"<r{n}> = {' | '.join(words[3 * n : 3 * n + 3])};" for n in range(count // 2))
    return jsgf(*intents, *things)


def hassil_file(sentences, **lists):
    intents = {f"intent{n}": {"data": [{"sentences": [sentence]}]} for n, sentence in enumerate(sentences)}
    return json.dumps({"language": "en", "intents": intents, "lists": lists})


def bench_building(rng, folder):
    names = made_up_names(rng, 100_000)
    call = "public <call> = (call | text) <name> {name} [at home]; public <stop> = stop;"
    million = {"range": {"from": 0, "to": 1_000_000}}
    cases = {
        "coffee": [COFFEE.read_text()],
        "100,000 names, given as a list": [jsgf(call, "<name> = <VOID>;"), "\n".join(names)],
        "100,000 names, in JSGF": [jsgf(call, "<name> = " + "\n| ".join(names) + ";")],
        "100,000 names, in hassil YAML": [hassil_file(["(call|text) {name}", "stop"], name={"values": names})],
        "0 to 1,000,000, in JSGF": [jsgf("public <pay> = pay <builtin.number.0..1000000> {amount};")],
        "0 to 1,000,000, in hassil YAML": [hassil_file(["pay {amount}"], amount=million)],
        **{f"{count:,} rules": [many_rules(rng, count)] for count in (2000, 20_000)},
    }
    rows = []
    for case, texts in cases.items():
        paths = [folder / name for name in ("grammar", "names")[: len(texts)]]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text)
        runs = [subprocess.check_output([sys.executable, "-c", BUILD, *paths], text=True) for _ in range(2)]
        seconds, megabytes, arcs = min([float(part) for part in run.split()] for run in runs)
        rows.append((case, f"{seconds:.2f}", f"{megabytes:.0f}", f"{arcs:,.0f}"))
    method = (
        "From the file to the optimised word automaton, in a new process, with every import but NumPy's. "
        "Names and rules are made up from a seed. Best of two."
    )
    print_section("Compiling grammars", method, ("grammar", "seconds", "peak MB", "arcs"), rows)


def bench_replacing(rng):
    call = Grammar.from_text(jsgf("public <call> = (call | text) <name> {name} [at home];", "<name> = <VOID>;"))
    rows = []
    for case, grammar, rule in (("call a name", call, "name"), ("coffee", load_grammar(COFFEE), "coffeeDrink")):
        lists = iter([made_up_names(rng, 1000) for _ in range(5)])

        def replace(grammar=grammar, rule=rule, lists=lists):
            optimize(grammar.with_lists({rule: next(lists)}).to_fsa())

        rows.append((case, f"{1000 * best_cpu_times({case: replace}, repeats=5)[case]:.1f}"))
    method = "From 1,000 names not seen before to the optimised word automaton. Best of five."
    print_section("Replacing a list in a grammar", method, ("grammar", "ms"), rows)


def bench_matching(rng, folder):
    verbs, words = made_up_words(rng, 40), made_up_words(rng, 250)
    templates = [f"[please] {verb} [the] {{name}} [in [the] {{area}}] [to {{level}} percent]" for verb in verbs]
    lists = {"name": {"values": words[:200]}, "area": {"values": words[200:]}}
    home = folder / "home.yaml"
    home.write_text(hassil_file(templates, **lists, level={"range": {"from": 0, "to": 100}}))
    rows = []
    for case, path in (("coffee", COFFEE), ("40 home intents", home)):
        texts = [" ".join(words) for words in sample(load_grammar(path).to_fsa(), SENTENCES)]

        def library(path=path, texts=texts):
            assert all(map(load_grammar(path).match_text, texts))

        def command(path=path, texts=texts):
            arguments = [sys.executable, "-m", "k2garb", "grammar", "match", path]
            subprocess.run(arguments, input="\n".join(texts * 5), text=True, stdout=subprocess.DEVNULL, check=True)

        jobs = {"library": library, "command": command}
        if path == home:
            intents = Intents.from_dict(json.loads(home.read_text()))
            ours = load_grammar(home)
            assert all(recognize(t, intents).intent.name == ours.match_text(t).intent for t in texts[:50])
            jobs["hassil"] = lambda texts=texts, intents=intents: [recognize(t, intents) for t in texts[:2000]]
        times = best_cpu_times(jobs, repeats=2)
        peer = f"{2000 / times['hassil']:,.0f}" if "hassil" in times else ""
        rows.append((case, f"{SENTENCES / times['library']:,.0f}", f"{5 * SENTENCES / times['command']:,.0f}", peer))
    method = (
        "Typed sentences a second, to intent and slots, on one thread. The library loads the grammar and "
        f"matches {SENTENCES:,} sampled sentences. The command reads them five times, start-up included. "
        "hassil matches the first 2,000 against the same file, already loaded."
    )
    print_section("Matching sentences", method, ("grammar", "`match_text`", "`grammar match`", "hassil"), rows)


def made_up_home(rng, count):
    areas, things = made_up_words(rng, 25), made_up_words(rng, count)
    domains = ["light"] * 8 + ["switch", "sensor"] * 3 + ["cover", "fan", "lock", "media_player", "climate", "scene"]
    names = [{"name": f"{rng.choice(areas)} {thing}", "domain": rng.choice(domains)} for thing in things]
    return {"name": names, "area": areas, "floor": ["upstairs", "downstairs"], "context.area": areas[:1]}


def bench_home_assistant(rng, checkout):
    rows = []
    for locale in ("en", "de"):
        for count in (500, 2000):
            home = made_up_home(rng, count)

            def build(locale=locale, home=home):
                Language.from_grammar(load_grammar(checkout, locale=locale).with_lists(home))

            rows.append((locale, f"{count:,}", f"{best_cpu_times({'build': build}, repeats=2)['build']:.2f}"))
    method = "From a checkout of the intents repository and a made-up home to a language. Best of two."
    print_section("Building Home Assistant's sentences", method, ("language", "entities", "seconds"), rows)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        bench_building(random.Random(0), Path(scratch))
        bench_replacing(random.Random(2))
        bench_matching(random.Random(1), Path(scratch))
    if sys.argv[1:]:
        bench_home_assistant(random.Random(3), sys.argv[1])
