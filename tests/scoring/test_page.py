"""The HTML report, in headless Chromium."""

import shutil

import numpy as np
import pytest
import soundfile

from k2garb.scoring import score
from k2garb.scoring.page import audio, to_html

MARKUP = "</script><img/src=x/onerror=document.title=1><b>{{7*7}}"


def cut(name, text, intent, source=None, **fields):
    supervision = {"text": text, "speaker": "ann" if intent else "bo", "custom": {"intent": intent}}
    return {
        "id": name,
        "supervisions": [supervision],
        "recording": {"id": name, "sources": [source]},
        **fields,
    }


def result(name, text, intent, confidence, heard=""):
    words = [{"word": word, "heard": heard} for word in text.split()]
    fields = {"text": text, "transcript": text.replace("GARB", heard), "words": words, "intent": intent}
    return {"id": name, "status": "accepted", "confidence": confidence, **fields}


@pytest.fixture(scope="module")
def wav(tmp_path_factory):
    path = tmp_path_factory.mktemp("audio") / "a.wav"
    soundfile.write(path, np.sin(np.arange(48_000) / 5) / 4, 16_000)
    return path


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def show(browser, tmp_path):
    """Open a report, and afterwards check that it raised no error and asked for no other file."""
    page = browser.new_page()
    problems = []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))
    page.on(
        "request",
        lambda r: r.url.endswith("page.html") or r.url.startswith("data:") or problems.append(r.url),
    )

    def show(report):
        (tmp_path / "page.html").write_text(to_html(report), "utf-8")
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield show
    page.close()
    assert problems == []


def test_filters_curve_and_audio(show, wav):
    refs = [
        cut("a", "let me see a tea", "order", {"type": "file", "source": str(wav)}, start=0.5, duration=1.5),
        cut("b", "nice day", None),
        *(cut(f"fine{n}", "steam", "order") for n in range(120)),
    ]
    hyps = [result("a", "GARB a tea", "order", 0.9, "let me sea"), result("b", "tea", "order", 0.2)]
    hyps += [result(f"fine{n}", "steam", "order", 0.95) for n in range(120)]
    page = show(score(refs, hyps, by=["speaker"]))

    def listed():
        return page.locator("article strong").all_text_contents()

    assert (listed()[:2], len(listed())) == (["b", "a"], 100)
    page.click("#more")
    assert len(listed()) == 122
    for menu, value, expected in (
        ("#show", "errors", ["b", "a"]),
        ("#show", "false accept", ["b"]),
        ("#show", "garbage", ["a"]),
        ("#show", "all", None),
        (".subset", "1", ["b"]),
        (".subset", "", None),
    ):
        page.select_option(menu, value)
        assert expected is None or listed() == expected
    page.fill("#search", '"Tea"')
    assert listed() == ["b", "a"]
    page.get_by_role("button", name="let me sea").click()
    assert listed() == ["a"]
    assert page.locator("article .G").count() == 3
    page.select_option("#alignment", "nist")
    assert (page.locator("article .G").count(), page.locator("article .D").count()) == (1, 2)

    assert page.locator("polyline").count() == 5
    assert page.text_content("#point") == "0.900: right commands 100.0%, false rejects 0.0%, false accepts 0.0%"
    page.fill("#threshold", "0")
    assert page.text_content("#point").endswith("false accepts 100.0%")
    length = "a => new Promise(done => { a.onloadedmetadata = a.onerror = () => done(a.duration); a.load(); })"
    assert page.locator("audio").evaluate(length) == pytest.approx(1.5, abs=0.05)


def test_users_text_stays_text(show):
    refs = [cut(MARKUP, "x", MARKUP, speaker=MARKUP), cut(MARKUP + "2", "x", None)]
    hyps = [result(MARKUP, "GARB", MARKUP, 0.5, MARKUP) | {"slots": {MARKUP: MARKUP}, "reason": MARKUP}]
    page = show(score(refs, hyps, by=["speaker"]))
    assert page.locator("img, b").count() == 0
    assert page.locator("script").count() == 2
    assert MARKUP in page.locator("article strong").all_text_contents()
    assert MARKUP in page.locator(".find").all_text_contents()


def test_only_local_audio_files_are_embedded(wav, tmp_path):
    (tmp_path / "notes.wav").write_text("not audio")
    sources = [
        {"type": "command", "source": f"touch {tmp_path / 'ran'}"},
        {"type": "url", "source": wav.as_uri()},
        {"type": "file", "source": str(tmp_path / "notes.wav")},
    ]
    refs = [cut(str(n), "x", None, source) for n, source in enumerate(sources)]
    page = to_html(score(refs, {}))
    assert "data:audio" not in page
    assert "Audio is left out for 1" in page
    assert not (tmp_path / "ran").exists()


def test_audio_from_a_folder_within_the_budget(wav, tmp_path, monkeypatch):
    for name in ("right", "wrong"):
        shutil.copy(wav, tmp_path / f"{name}.WAV")
    report = score({"right": "x", "wrong": "x"}, {"right": "x", "wrong": "y"})
    assert to_html(report, audio_dir=tmp_path).count("data:audio") == 2
    assert "data:audio" not in to_html(report, audio=False, audio_dir=tmp_path)
    monkeypatch.setattr(audio, "MOST_SECONDS", 1)
    page = to_html(report, audio_dir=tmp_path)
    assert page.count("data:audio") == page.count('"1":"data:audio') == 1
