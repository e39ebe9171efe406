import random
from contextlib import suppress

import pytest

from k2garb import K2garbError
from k2garb.grammar import Grammar, load_grammar
from k2garb.grammar.tools.check import check_grammar
from k2garb.grammar.tools.draw import draw_grammar
from tests.grammar.reference import sentences
from tests.grammar.writing import abnf, refusal, slots, xml

ABNF = "#ABNF 1.0;\nlanguage en;\n"
SAMPLES = {
    "jsgf": '#JSGF V1.0 UTF-8 en;\ngrammar g; // c\npublic <a> = [go] <b> {b};\n<b> = /2/ "café" | /2/ up <NULL>;\n',
    "abnf": ABNF + 'root $a; /* c */\n$a = go<0-1 /0.5/> $b {out.b = rules.b};\n$b = /2/ "café"!fr | /2/ up ();\n',
    "xml": xml(
        '<rule id="main"><item repeat="0-1">go</item><ruleref uri="#b"/><tag>out.b=rules.b</tag></rule>\n'
        '<rule id="b"><one-of><item weight="1">caf&#233;</item><item>up</item></one-of></rule>',
        '<?xml version="1.0" encoding="UTF-8"?>\n',
    ),
    "htk": "/* c */\n$b = CAFÉ | UP%up;\n( SENT-START [GO] $b SENT-END )\n",
    "slf": "VERSION=1.0\nbase=2\nN=3 L=4\nI=0\nI=1 W=!NULL\nI=2\nJ=0 S=0 E=1 W=go\nJ=1 S=0 E=1\n"
    "J=2 S=1 E=2 W=caf\\303\\251 l=-3\nJ=3 S=1 E=2 W=up l=-3\n",
    "hassil": "language: en\nintents:\n  a:\n    data:\n      - sentences: ['[go] {b}']\n"
    "lists:\n  b: {values: [café, {in: 'u(p)', out: 1}]}\n  c: {range: {from: 1, to: 9}}\n",
    "rhino": "context:\n  expressions:\n    a: ['(@m) $b:b']\n"
    "  slots:\n    b: [café, up]\n  macros:\n    m: ['[go]']\n",
    "phrases": "# c\ngo café\n  Go   up!\ncafé\n\nup\n",
}
SAVED = {
    "plain": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "spaces": lambda text: ("\n" + text.replace("\n", "  \n\n")).encode(),
    "decomposed": lambda text: text.replace("é", "e\u0301").encode(),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("form", SAMPLES)
def test_every_format_is_told_by_content_however_it_was_saved(tmp_path, form, saved):
    (tmp_path / "g.gram").write_bytes(SAVED[saved](SAMPLES[form]))
    expected = dict.fromkeys(["go café", "go up", "café", "up"], 0.25)
    assert sentences(load_grammar(tmp_path / "g.gram").to_fsa()) == pytest.approx(expected, rel=1e-5)


def test_a_declared_encoding_is_used_and_bad_bytes_in_words_are_refused(tmp_path):
    path = tmp_path / "g.gram"
    path.write_bytes("#JSGF V1.0 ISO8859-1 fr;\ngrammar g; public <a> = café 2;".encode("latin-1"))
    assert list(load_grammar(path).words) == ["café", "deux"]
    path.write_bytes((ABNF + "public $a = café;").encode("latin-1"))
    with pytest.raises(K2garbError, match=r"(?i)g.gram:3: The text is not UTF-8"):
        load_grammar(path)


@pytest.mark.parametrize("form", SAMPLES)
def test_fuzzing_raises_only_our_error(form):
    rng, text = random.Random(form), SAMPLES[form]
    pieces = [
        *"()[]{}<>|/*+;=$@#&\"'\\:-.,!~%\n\t 019é\0",
        "1e999",
        "nan",
        "-1",
        "<VOID>",
        "builtin.",
        "&a ",
        "*a",
        "<<",
    ]
    loaded = 0
    for _ in range(250):
        changed = text
        for _ in range(rng.randint(1, 3)):
            at, other = rng.randrange(len(text)), rng.randrange(len(text))
            piece = rng.choice([rng.choice(pieces), text[other : other + rng.randint(1, 12)], ""])
            changed = changed[:at] + piece + changed[at + rng.choice([0, 0, 1, 5]) :]
        with suppress(K2garbError):
            grammar = Grammar.from_text(changed)
            check_grammar(grammar), draw_grammar(grammar), grammar.match_text("go up")
            loaded += 1
    assert loaded > 5


@pytest.mark.parametrize(
    ("text", "line", "column", "cause"),
    [
        ("public <a> = x\npublic <b> = y;", 2, 12, "found '='"),
        ("public <a> = (x | y;", 1, 20, "Expected ')'"),
        ("public <a> = x | | y;", 1, 18, "Expected a word"),
        ('public <a> = "x;', 1, 14, "never closed"),
        ("public <a> = /-1/ x | /1/ y;", 1, 14, "not a weight"),
        ("public <a> = /0/ x | /0/ y;", 1, 14, "weight 0"),
        ("public <a> = x;\n<a> = y;", 2, 1, "already defined at line 1"),
        ("public <a> = <b>\n<c>;", 1, 14, "b is not defined, nor c (<text>:2:1)"),
        ("<a> = x;", 1, 1, "no rule at which a sentence may start"),
        ("\n", 1, 1, "no rule at which a sentence may start"),
        ("public <a> = x <b> y | z;\n<b> = <a>;", 1, 16, "self-embedding"),
        ("import <nowhere.*>; public <a> = x;\n<b> = y;", 1, 8, "Cannot find"),
        (ABNF + "public $a = x*;", 3, 14, "found '*'"),
        (ABNF + "public $a = x<3-2>;", 3, 14, "counts down"),
        (ABNF + "public $a = x<1-2 /2/>;", 3, 14, "not a probability"),
        (ABNF + "root $b; $a = x;", 3, 1, "root rule b is not defined"),
        (ABNF + "public $a = $<http://example.invalid/a.gram#b>;", 3, 13, "nothing is fetched"),
        (xml('<rule id="main">x</item>'), 2, 20, "not well formed"),
        (xml('<rule id="main"><one-of>x</one-of></rule>'), 2, 25, "cannot stand in <one-of>"),
        ('<grammar version="1.0"/>', 1, 1, "not an SRGS grammar"),
        ("$a = x;\n( << $a >> )", 2, 3, "Context-dependent"),
        ("$a = x;\n( $a );", 2, 7, "the end of the file"),
        ("N=2 L=2\nI=0\nI=1\nJ=0 S=0 E=1", 1, 5, "promises 2 links"),
        ("N=2 L=1\nI=0\nI=1\nJ=0 S=0 E=7", 4, 9, "no node 7"),
        ("intents:\n  a:\n    data:\n      - sentences: ['go (x']", 4, 25, "never closed"),
        ("intents:\n  a:\n    data:\n      - sentences: [[go]]", 4, 21, "Expected text"),
        ("intents: {a: {data: [sentences: [<r>]]}}\nexpansion_rules: {r: x <r>}", 2, 22, "back to itself"),
        ("context:\n  expressions:\n    a: ['go $b']", 3, 13, "a type and a name"),
        ("context:\n\texpressions:", 2, 1, "not well formed"),
        ("go up\ngo (left | right)", 2, 10, "cannot hold '|'"),
    ],
)
def test_errors_name_the_place(text, line, column, cause):
    error = refusal(text)
    assert cause in error.cause and error.place[1:] == (line, column)


def doubling(rule, count):
    return "".join(rule.format(number, number + 1) for number in range(count))


BOMBS = {
    "brackets": "public <a> = " + "(" * 10_000 + "x" + ")" * 10_000 + ";",
    "stars": "public <a> = x" + "*" * 10_000 + ";",
    "htk": "(" * 10_000,
    "elements": xml('<rule id="main">' + "<item>" * 10_000),
    "entities": xml('<rule id="main">&a;</rule>', '<!DOCTYPE grammar [<!ENTITY a "&b;&b;"><!ENTITY b "x">]>'),
    "external entity": xml('<rule id="main">&a;</rule>', '<!DOCTYPE grammar SYSTEM "absent.dtd">'),
    "count": ABNF + "public $a = x<1-999999999>;",
    "counts": ABNF + "public $a = ((x<1000>)<1000>)<1000>;",
    "rules": "public " + doubling("<r{0}> = <r{1}> <r{1}>;\n", 60) + "<r60> = x;",
    "yaml": "intents: " + "[" * 100_000,
    "aliases": "intents: &r0 [x]\n" + doubling("r{1}: &r{1} [*r{0}, *r{0}]\n", 60),
    "alias loop": "intents: &a [*a]",
    "template": "intents: {a: {data: [sentences: ['" + "(" * 5000 + "x" + ")" * 5000 + "']]}}",
    "joined words": "intents: {a: {data: [sentences: ['" + "(o|e)" * 40 + "']]}}",
    "permutation": "intents: {a: {data: [sentences: ['(" + "x;" * 30 + "x)']]}}",
    "range": "public <a> = <builtin.number.0..1" + "0" * 20 + ">;",
}


@pytest.mark.parametrize("name", BOMBS)
def test_bombs_are_refused(name):
    refusal(BOMBS[name])


def test_the_size_budget_names_the_rule():
    assert "The rule r3" in refusal(BOMBS["rules"]).cause


def test_deep_but_legal_grammars_work():
    nested = Grammar.from_text("public <a> = " + "[x (y | " * 48 + "z" + ")]" * 48 + ";")
    chain = Grammar.from_text("public " + doubling("<r{0}> = x <r{1}>;\n", 1500) + "<r1500> = y;")
    assert Grammar.from_dict(nested.to_dict()).match(["x", "y"]) and chain.match(["x"] * 1500 + ["y"])
    assert chain.to_fsa().num_arcs == 1501


def test_jsgf_imports(tmp_path):
    (tmp_path / "com/acme").mkdir(parents=True)
    (tmp_path / "com/acme/lib.gram").write_text("grammar com.acme.lib;\npublic <hi> = <word>; <word> = hello;")
    (tmp_path / "other.jsgf").write_text("grammar other;\npublic <hi> = hey; public <bye> = bye;")
    path = tmp_path / "main.gram"

    def language(text):
        return set(sentences(Grammar.from_text(f"grammar main;\n{text}", path).to_fsa()))

    both = "import <com.acme.lib.hi>; import <other.*>;"
    assert language(f"{both} public <a> = <lib.hi> <bye> <word>; <word> = now;") == {"hello bye now"}
    assert language(f"{both} public <a> = <hi> <main.hi>; <hi> = yo;") == {"yo yo"}
    assert language("public <a> = <com.acme.lib.hi>;") == {"hello"}
    assert "could be" in refusal(f"grammar main;\n{both} public <a> = <hi>;", path).cause
    assert "private" in refusal("grammar main;\nimport <com.acme.lib.word>;", path).cause


def test_circular_imports_are_refused(tmp_path):
    for name, other in ("ab", "ba"):
        (tmp_path / f"{name}.gram").write_text(f"{ABNF}public $r = x $<{other}.gram#r>;")
    assert "circular" in refusal((tmp_path / "a.gram").read_text(), tmp_path / "a.gram").cause


@pytest.mark.parametrize(
    ("reference", "cause"),
    [
        ("$<keys.gram#k>", "has the mode dtmf"),
        ("$<lib.gram>", "declares no root"),
        ("$<lib.gram#hidden>", "private"),
        ("$<lib.gram#r>~<application/srgs+xml>", "not of the type"),
        ("$<notes.txt>", "not in the format"),
        ("$<.>", "no file"),
    ],
)
def test_bad_external_references(tmp_path, reference, cause):
    (tmp_path / "keys.gram").write_text('#ABNF 1.0;\nmode dtmf; public $k = "*" | pound;')
    (tmp_path / "lib.gram").write_text(f"{ABNF}public $r = x; $hidden = y;")
    (tmp_path / "notes.txt").write_text("not a grammar")
    assert cause in refusal(f"{ABNF}public $a = {reference};", tmp_path / "a.gram").cause


def test_repeat_probabilities_and_repeated_tags():
    assert sentences(abnf("$main = x<1-3 /0.8/>;").to_fsa()) == pytest.approx({"x": 0.2, "x x": 0.16, "x x x": 0.64})
    assert abnf("$main = x {t}<2->;").parse(["x"]) == '$main["x",{!{t}!}]'


def test_htk_loops_and_sentence_marks():
    grammar = Grammar.from_text("( SENT-START {A} < <B> C> SENT-END )")
    assert sentences(grammar.to_fsa(), 3).keys() == {"b c", "a b c", "b b c"}
    assert grammar.match_text("SENT-START B C SENT-END").intent is None


def test_rhino_builtin_slots_and_yaml_words():
    grammar = Grammar.from_text(
        "context:\n  expressions:\n    s: ['$s:s (to, at) $pv.Percent:p $pv.Alphabetic:c']\n  slots:\n    s: [on, no]"
    )
    assert slots(grammar, "no to fifty percent b") == {"s": "no", "p": 50, "c": "b"}


def test_a_large_recursive_group_is_compiled_once_or_refused(monkeypatch):
    monkeypatch.setattr("k2garb.grammar.program.MAX_COPIED_ARCS", 1000)
    ring = [f"<s{n}> = go <s{(n + 1) % 100}> | stop;" for n in range(100)]
    grammar = Grammar.from_text("#JSGF V1.0; grammar g; public " + " ".join(ring))
    assert set(grammar.words) == {"go", "stop"} and grammar.match_text("go go stop")
    with pytest.raises(K2garbError, match="one of 100 that lead to each other"):
        Grammar.from_text("#JSGF V1.0; grammar g; public " + " public ".join(ring)).to_fsa()


def test_htk_variables_name_slots_and_intents():
    grammar = Grammar.from_text("""
        $slot.size = $builtin.length;  $slot.thing.big = bath;  $slot.thing.small = tap;
        $intent.resize = make the ($slot.thing.big | $slot.thing.small) $slot.size;
        $intent.quit = quit;
        ( SENT-START [SIL] ( $intent.resize | $intent.quit | hello ) SENT-END )""")
    meanings = [grammar.match_text(text) for text in ("make the bath two meters", "quit", "hello")]
    assert [(each.intent, each.slots) for each in meanings] == [
        ("resize", {"thing": "bath", "size": 2}),
        ("quit", {}),
        (None, {}),
    ]
    with pytest.raises(K2garbError, match=r"1:30: \$intent\.go is only part"):
        Grammar.from_text("$intent.go = go; ( please    $intent.go )")
