"""Keeping what ``k2garb tune`` stored when a language is built again."""

from dataclasses import replace

from k2garb.errors import K2garbError
from k2garb.files import Pathlike
from k2garb.language.language import Language


def with_earlier_tuning(language: Language, folder: Pathlike) -> tuple[Language, list[str]]:
    """Return the language with the tuned settings of the one in ``folder``, and a line on each model's.

    A tuned value is dropped if the setting that it overrides has changed, as the weights do between a strict
    grammar and an n-gram: it would hide the new one.
    """
    try:
        earlier = Language.load(folder)
    except K2garbError:
        return language, []

    def is_unchanged(name: str) -> bool:
        before, after = ((getattr(each.settings, name), each.subword.get(name)) for each in (earlier, language))
        return before == after

    tuned, notes = {}, []
    for model, changes in earlier.tuned.items():
        tuned[model] = {name: value for name, value in changes.items() if is_unchanged(name)}
        for kept, note in (
            (True, "Kept what was tuned for {}: {}. Tune again, or give --forget-tuning."),
            (False, "Dropped what was tuned for {}, since this build has other settings: {}."),
        ):
            if shown := [f"{name} {value}" for name, value in changes.items() if (name in tuned[model]) == kept]:
                notes.append(note.format(model or "posteriors that come with --tokens", ", ".join(shown)))
    return replace(language, tuned=tuned), notes
