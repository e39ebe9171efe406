"""The HTML report, as it is used in Chromium and Firefox."""

import random

import numpy as np
import pytest
import soundfile

from k2garb.scoring import score
from k2garb.scoring.page import to_html
from tests.scoring.browsers import launch

MARKUP = "</script><img/src=x/onerror=document.title=1><b>{{7*7}}"
TAB, ENTER, HOME, RIGHT = "\ue004", "\ue007", "\ue011", "\ue014"


def label(name, text, intent, speaker="ann", audio=None, **slots):
    supervision = {"text": text, "speaker": speaker, "custom": {"intent": intent, "slots": slots}}
    cut = {"id": name, "supervisions": [supervision]}
    if audio:
        source = {"type": "file", "channels": [0], "source": str(audio)}
        recording = {"id": name, "sources": [source], "sampling_rate": 16000, "num_samples": 48000, "duration": 3.0}
        cut |= {"type": "MonoCut", "start": 0.5, "duration": 1.5, "channel": 0, "recording": recording}
    return cut


def result(name, text, intent, confidence, heard="", **slots):
    words = [{"word": word, "heard": heard} for word in text.split()]
    fields = {"id": name, "confidence": confidence, "text": text, "transcript": text.replace("GARB", heard)}
    command = {"intent": intent, "slots": slots}
    if confidence >= 0.5:
        return {**fields, **command, "status": "accepted", "words": words}
    return {**fields, "status": "rejected", "reason": "low confidence", "candidate": command, "words": words}


class Page:
    def __init__(self, driver):
        self.driver = driver
        self.run = driver.execute_script

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)

    def listed(self):
        return self.texts("article h3")

    def choose(self, menu, option):
        path = f"//form/label[normalize-space(text())='{menu}']//option[starts-with(., '{option}')]"
        self.driver.find_element("xpath", path).click()

    def follow(self, selector):
        self.find(selector).send_keys(ENTER)

    def press(self, *keys):
        for key in keys:
            self.driver.switch_to.active_element.send_keys(key)

    def effects(self):
        """Return the wrong accepts, wrong commands, off-topic accepts, rejects, right commands and changes."""
        return list(map(int, self.texts("#effects td:last-child")))

    def wait(self, condition):
        script = f"const poll = () => ({condition}) ? arguments[0]() : setTimeout(poll, 20); poll()"
        self.driver.execute_async_script(script)


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def driver(request):
    with launch(request.param) as driver:
        driver.set_window_size(1200, 800)
        yield driver


@pytest.fixture
def show(driver, tmp_path):
    """Open a report, and afterwards check that it raised no error and asked for no other file."""

    def show(report):
        (tmp_path / "page.html").write_text(to_html(report), "utf-8")
        driver.get((tmp_path / "page.html").as_uri())
        driver.execute_script("window.problems = []; addEventListener('error', e => problems.push(e.message))")
        return Page(driver)

    yield show
    assert driver.execute_script("return [...window.problems ?? [], ...performance.getEntriesByType('resource')]") == []


@pytest.fixture(scope="module")
def cafe(tmp_path_factory):
    wav = tmp_path_factory.mktemp("audio") / "a.wav"
    soundfile.write(wav, np.sin(np.arange(48_000) / 5) / 4, 16_000)
    pairs = [
        (label("timer", "fifty minutes", "timer", audio=wav, n=50), ("fifteen minutes", "timer", 0.9991), {"n": 15}),
        (label("aside", "nice day", None, "bo", audio=wav), ("tea", "order", 0.6), {}),
        (label("noise", "hello", None, "bo"), ("stop", "stop", 0.1), {}),
        (label("doubted", "stop", "stop", "bo"), ("stop", "stop", 0.3), {}),
        (label("chatty", "let me see a tea", "order"), ("GARB a tea", "order", 0.9, "let me sea"), {}),
        *((label(f"fine{n}", "fifty teas", "order"), ("fifty teas", "order", 0.9993), {}) for n in range(60)),
    ]
    return score([ref for ref, *_ in pairs], [result(ref["id"], *hyp, **slots) for ref, hyp, slots in pairs])


def test_wrong_accepts_of_both_kinds_are_counted_and_listed(show, cafe):
    page = show(cafe)
    assert page.texts(".headlines strong")[:2] == ["2", "1"]
    page.find(".headlines a").click()
    assert page.listed() == ["timer", "aside"]
    assert page.texts("article mark") == ["n=50", "n=15", "no command", "order"]


def test_filters(show, cafe):
    page = show(cafe)
    assert page.listed()[:4] == ["timer", "aside", "doubted", "chatty"]
    page.follow("#more")
    assert len(page.listed()) == 65
    assert page.run("return [...document.querySelectorAll('article')].indexOf(document.activeElement)") == 50
    page.choose("speaker", "bo")
    assert page.listed() == ["aside", "doubted", "noise"]
    page.choose("intent", "stop")
    assert page.listed() == ["doubted"]
    page.follow("#clear")
    page.find("[name=search]").send_keys('"Tea"')
    assert page.listed() == ["aside", "chatty"]
    page.choose("show", "with GARB")
    assert (page.listed(), len(page.texts("article .G"))) == (["chatty"], 3)
    page.choose("alignment", "nist")
    assert (len(page.texts("article .G")), len(page.texts("article .D"))) == (1, 2)


def test_a_finding_lists_exactly_its_utterances_and_back_undoes_it(show, cafe):
    page = show(cafe)
    page.choose("speaker", "bo")
    link = "[aria-label$=': fifty, fifteen']"
    page.follow(link)
    assert page.listed() == ["timer"]
    assert page.driver.switch_to.active_element == page.find("#utterances")
    page.driver.back()
    page.wait("document.querySelectorAll('article').length == 3")
    assert page.texts("[name=by0] :checked") == ["bo"]
    assert page.driver.switch_to.active_element == page.find(link)
    page.driver.refresh()
    assert (page.listed(), page.texts("[name=by0] :checked")) == (["aside", "doubted", "noise"], ["bo"])
    every_link = """return [...document.querySelectorAll('.finding a, #effects a')].map(
        link => (link.click(), [link.textContent, document.getElementById('count').textContent.split(' ')[0]]))"""
    counts = page.run(every_link)
    assert len(counts) > 15
    assert [promised for promised, _ in counts] == [listed for _, listed in counts]


def test_the_keyboard_reaches_the_search_and_chooses_a_threshold(show, cafe):
    page = show(cafe)
    page.find("body").send_keys(TAB)
    page.press(ENTER, TAB)
    assert page.driver.switch_to.active_element == page.find("[name=search]")

    assert page.effects() == [2, 1, 1, 1, 61, 0]
    page.follow("#safest")
    assert (page.texts("#option"), page.effects()) == (["--threshold 0.9992"], [0, 0, 0, 3, 60, 3])
    page.follow("#effects tr:last-child a")
    assert page.listed() == ["timer", "aside", "chatty"]
    page.find("#slider").send_keys(HOME)
    assert page.effects() == [3, 1, 2, 0, 62, 2]
    page.press(RIGHT)
    assert (page.texts("#option"), page.effects()) == (["--threshold 0.2"], [2, 1, 1, 0, 62, 1])
    assert page.listed() == ["doubted"]
    page.find("#threshold").clear()
    page.find("#threshold").send_keys("0.75")
    assert page.effects() == [1, 1, 0, 1, 61, 1]
    assert "NaN" not in page.run("return [...document.querySelectorAll('svg')].map(svg => svg.innerHTML).join()")


def test_every_threshold_agrees_with_the_reports_curve(show):
    rng = random.Random(0)
    refs = [label(str(n), "x", rng.choice(["a", "a", None])) for n in range(80)]
    report = score(refs, [result(str(n), "x", rng.choice("aab"), rng.randint(1, 40) / 41) for n in range(80)])
    found = show(report).run("""const slider = document.getElementById('slider');
        return Array.from({length: slider.max}, (_, step) => {
            slider.value = step;
            slider.dispatchEvent(new Event('input'));
            return [...document.querySelectorAll('#effects td:last-child')].map(cell => +cell.textContent);
        })""")
    figures = report["understanding"]
    assert [(row[0], row[3]) for row in found] == [
        (round(80 * point["any_wrong_accept_rate"]), round(figures["commands"] * point["false_reject_rate"]))
        for point in reversed(figures["curve"])
    ]


def test_clips_are_mp3_and_play_one_at_a_time(show, cafe):
    page = show(cafe)
    page.run("window.players = document.querySelectorAll('audio'); players[0].loop = true; players[0].play()")
    page.wait("players[0].duration > 0")
    assert page.run("return players[0].duration") == pytest.approx(1.5, abs=0.15)
    assert page.run("return players[0].src").startswith("data:audio/mpeg;")
    page.run("players[1].loop = true; players[1].play()")
    page.wait("players[0].paused && !players[1].paused")


def test_words_alone_need_no_labels(show):
    page = show(score({"a": "one two", "b": "three", "c": "four"}, {"a": "one too", "b": "three"}))
    assert page.texts("nav a") == ["Utterances", "What to fix next", "All figures"]
    page.follow(".headlines a")
    assert page.listed() == ["a", "c"]


def test_users_text_stays_text(show):
    refs = [label(MARKUP, "x", MARKUP, MARKUP), label(MARKUP + "2", "x", None)]
    extras = {"slots": {MARKUP: MARKUP}, "reason": MARKUP, "greedy": MARKUP + "3", "unexplained": [MARKUP]}
    page = show(score(refs, [result(MARKUP, "GARB", MARKUP, 0.5, MARKUP) | extras], by=["speaker"]))
    assert (page.texts("img, b"), len(page.texts("script"))) == ([], 2)
    assert MARKUP in page.listed()
    assert MARKUP in page.texts(".finding td")
    assert MARKUP + "3" in page.texts(".row div")
