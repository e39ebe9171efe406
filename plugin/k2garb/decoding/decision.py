"""Deciding what a turn's result is."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from k2garb.decoding.commands import ParsedCommand
from k2garb.decoding.corrections import corrected_command, find_editing_terms
from k2garb.decoding.hypothesis import PathWord, texts
from k2garb.decoding.objections import is_discourse, is_repetition, raise_objections
from k2garb.decoding.open_values import with_greedy_reading
from k2garb.decoding.proposals import path_commands, phrase_at, transcript_commands, transcript_phrases
from k2garb.decoding.reasons import explain
from k2garb.decoding.turn import TurnContext
from k2garb.decoding.verification import Verification, greedy_span, verify
from k2garb.decoding.verifier import recalibrated
from k2garb.decoding.words import shown_words, transcribe
from k2garb.graph.arcs import Role
from k2garb.nlu.written import as_typed
from k2garb.result import Command, Result


@dataclass(slots=True)
class Verdict:
    """The commands of one phrase, which stand or fall together."""

    verifications: list[Verification] = field(default_factory=list)
    in_grammar: bool = False


def decide(id: str, turn: TurnContext) -> Result:
    """Accept the commands of each phrase that is sure enough. The other phrases are side talk."""
    greedy, settings = turn.greedy_texts, turn.settings
    if not greedy or (len(greedy) == 1 and greedy[0] in turn.locale.hums and greedy != texts(turn.hypothesis.words)):
        return Result(id, "no_speech", "no speech was heard", greedy=" ".join(greedy))
    commands, in_grammar = path_commands(turn)
    transcript = transcribe(turn, {word for command in commands for word in command.slot_words})
    words = shown_words(turn, transcript)
    result = Result(id, "accepted", in_grammar=in_grammar, words=words, greedy=" ".join(greedy))
    result.text = " ".join([word.word for word in words])
    if settings.garbage or settings.reject:
        result.transcript = " ".join(texts(transcript.words))
    else:
        result.transcript = " ".join(filter(None, [word.word if word.heard is None else word.heard for word in words]))

    spoken = [word for word in turn.hypothesis.words if word.role == Role.WORD]
    is_dictation = turn.language.grammar is None and turn.language.parser is None
    if not commands and spoken and (is_dictation or not settings.reject):
        commands = [ParsedCommand(None, spoken)]
    if settings.reject and all(command.match for command in commands):
        verdicts = judge_phrases(commands, in_grammar, transcript_phrases(turn, transcript), turn)
    else:
        verdicts = [Verdict(verify(commands, turn), in_grammar)] if commands else []
    _conclude(result, verdicts, turn)
    return result


def judge_phrases(
    commands: Sequence[ParsedCommand], in_grammar: bool, transcript: dict[range, list[PathWord]], turn: TurnContext
) -> list[Verdict]:
    """Return a verdict for each phrase that may hold a command. One that runs over a pause joins its phrases."""
    starting: dict[range, list[ParsedCommand]] = {}
    for command in commands:
        starting.setdefault(phrase_at(command.words[0], turn), []).append(command)
    groups: list[tuple[list[ParsedCommand], list[PathWord]]] = []
    reached = 0
    for phrase in turn.phrases:
        own = starting.get(phrase, [])
        if not groups or (phrase.start >= reached and all(turn.allows_side_talk(c.intent) for c in commands[:1])):
            groups.append(([], []))
        groups[-1][0].extend(own)
        groups[-1][1].extend(transcript[phrase])
        reached = max([reached, *(greedy_span(command, turn).stop for command in own)])
    verdicts = [_judge_phrase(own, in_grammar, words, turn) for own, words in groups]
    return [verdict for verdict in verdicts if verdict.verifications]


def _judge_phrase(commands: list[ParsedCommand], in_grammar: bool, words: list[PathWord], turn: TurnContext) -> Verdict:
    verdict = _verdict(commands, in_grammar, turn)
    is_spotting = bool(commands) and all(turn.settings.extra_words_for(each.intent) == "any" for each in commands)
    if terms := find_editing_terms(words, commands, turn):
        command = corrected_command(words, terms[0], turn) if len(terms) == 1 else None
        if command and turn.settings.extra_words_for(command.intent) != "none":
            return _verdict([command], True, turn)
        if not is_spotting:
            said = " ".join(texts(words[terms[0].start : terms[0].stop]))
            for each in verdict.verifications:
                each.objection = f"self-correction: it is not clear what was meant after {said!r}"
            return verdict
    if not (verdict.in_grammar and _is_sure(verdict, turn)):
        judged = verdict.verifications
        for others, others_in_grammar in with_greedy_reading(transcript_commands(words, turn), words, turn):
            is_judged = turn.is_typed and others == commands
            for command in others:  # The same meaning has the same rivals.
                command.on_best_path = any(own.meaning == command.meaning for own in commands)
            other = Verdict(judged, others_in_grammar) if is_judged else _verdict(others, others_in_grammar, turn)
            if _is_sure(other, turn) or (other.verifications and not verdict.verifications):
                return other
            if not (verdict.in_grammar or _is_sure(verdict, turn)) and _chance(other) > _chance(verdict):
                verdict = other
    return verdict


def _chance(verdict: Verdict) -> float:
    return min((each.candidate_probability for each in verdict.verifications), default=0.0)


def _verdict(commands: list[ParsedCommand], in_grammar: bool, turn: TurnContext) -> Verdict:
    """Beside a sure command, a doubtful one is no command, and the sure one has to account for its words."""
    if len(commands) > 1:
        commands = [command for command in commands if not is_discourse(command, turn)] or commands
    verifications = verify(commands, turn)
    sure = [each.command for each in verifications if _confidence(each, turn) >= turn.settings.threshold]
    if len(commands) > 1 and len(sure) < len(commands):
        verifications = verify(sure or [max(verifications, key=_rank).command], turn)
    raise_objections(verifications, turn)
    repeated = [later for earlier, later in pairwise(verifications) if is_repetition(earlier, later, turn)]
    return Verdict([each for each in verifications if each.objection or each not in repeated], in_grammar)


def _rank(each: Verification) -> tuple[bool, int]:
    """Rank the guesses of a rejected phrase: one whose own words hold comes first, and then the longest."""
    return all(factor.probability > 0.5 for factor in each.factors if factor.words), len(each.command.words)


def _confidence(each: Verification, turn: TurnContext, is_candidate: bool = False) -> float:
    return round(recalibrated(each.candidate_probability if is_candidate else each.probability, turn.settings), 4)


def _is_sure(verdict: Verdict, turn: TurnContext) -> bool:
    verifications = verdict.verifications
    return bool(verifications) and all(
        not each.objection
        and _confidence(each, turn) >= turn.settings.threshold
        and each.meaning_probability >= turn.settings.parser_threshold
        for each in verifications
    )


def _conclude(result: Result, verdicts: list[Verdict], turn: TurnContext) -> None:
    if not verdicts:
        result.withhold("no command was heard")
        return
    sure = [verdict for verdict in verdicts if not turn.settings.reject or _is_sure(verdict, turn)]
    chosen = sure or [max(verdicts, key=lambda verdict: _rank(verdict.verifications[0]))]
    verifications = [each for verdict in chosen for each in verdict.verifications]
    confidences = [_confidence(each, turn, is_candidate=not sure) for each in verifications]
    judged = zip(verifications, confidences, strict=True)
    result.commands = [_command(each, confidence, turn) for each, confidence in judged if each.command.match]
    result.confidence = min(confidences)
    if sure:
        result.in_grammar = all(verdict.in_grammar for verdict in sure)
        return
    weakest = min(verifications, key=lambda each: each.probability)
    reason, result.unexplained = explain(weakest, turn)
    result.withhold(reason)
    if result.candidate:
        result.candidate.missing = list(weakest.command.certainty.missing)


def _command(each: Verification, confidence: float, turn: TurnContext) -> Command:
    match, words = each.command.match, each.command.words
    assert match is not None
    slots = {name: round(recalibrated(own, turn.settings), 4) for name, own in each.slot_probabilities().items()}
    start, end = round(words[0].start, 3), round(words[-1].end, 3)
    values = dict(match.slots)
    for name in each.command.certainty.free_text if turn.typed else ():
        values[name] = as_typed(values[name], turn.typed, turn.language.locale)
    sentence = each.command.sentence(turn.language.locale)
    return Command(match.intent, values, slots, start, end, confidence, match.response, sentence)
