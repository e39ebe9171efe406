"""The built-in rules of a language other than English, as ABNF made from its locale's file.

A file's patterns are ABNF as they stand. Each placeholder, such as ``{hour}``, becomes a rule and a tag.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from k2garb.locales.numerals import find_numerals, spell_digits, spell_number
from k2garb.locales.table import read_table
from k2garb.locales.writing import find_writing

_NUMBERS = """
public $number = {out = 1} ($_minus {out = -1})<0-1 /0.05/> $_amount {out = out * rules.latest()};
public $digits = {out = ""} ($_digit {out += rules.latest()})<1- /0.8/>;
public $percent = $builtin.number.0..100 {out = rules.latest()} $_percent;
public $yes_no = $_yes {out = true} | $_no {out = false};

$_small = /5/ $builtin.number.0..20 | /3/ $builtin.number.21..99 | /1/ $builtin.number.100..999;
$_amount = (/40/ $_small | /4/ $builtin.number.1000..999999 | /1/ $builtin.number.1000000..999999999)
    {out = rules.latest()} ($_decimals {out += rules.latest()})<0-1 /0.1/>;
$_decimals = $_point {out = "0."}
    (/3/ ($_digit {out += rules.latest()})<1-6 /0.3/> | $builtin.number.10..99 {out += rules.latest()})
    {out = Number(out)};
"""

_ORDINAL = "public $ordinal = /19/ $builtin.ordinal.1..99 | /1/ $builtin.ordinal.100..999;"

_DURATION = """
public $duration =
    $_weeks {out = rules.latest()} [[$_and] $_days {out += rules.latest()}]
  | $_days {out = rules.latest()} [[$_and] $_hours {out += rules.latest()}]
  | /4/ $_hours {out = rules.latest()}
      [[$_and] $_minutes {out += rules.latest()}] ([$_and] $_seconds {out += rules.latest()})<0-1 /0.1/>
  | /0.5/ $builtin.number.1..24 {out = rules.latest() * 3600} $_hour_unit
      [$_and] $builtin.number.1..59 {out += rules.latest() * 60}
  | /6/ $_minutes {out = rules.latest()} ([$_and] $_seconds {out += rules.latest()})<0-1 /0.2/>
  | /3/ $_seconds {out = rules.latest()};
$_count = $_small {out = rules.latest()} ($_point $_digit {out += Number(rules.latest()) / 10})<0-1 /0.05/>;
"""

_SECONDS = {"week": 604800, "day": 86400, "hour": 3600, "minute": 60, "second": 1}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTHS_WITH_DAYS = {"1..29": range(1, 13), "30..30": (1, *range(3, 13)), "31..31": (1, 3, 5, 7, 8, 10, 12)}
_PLACEHOLDER = re.compile(r"\{(\w+)}")

_Calendar = Mapping[str, Any]


def locale_source(language: str) -> str:
    """Return the ABNF of a language's built-in rules. One with no file has only the digits, which its ranges use."""
    table = read_table(language)
    rules = [f"#ABNF 1.0;\nlanguage {language};\ntag-format <semantics/1.0>;", _digit(language)]
    if table:
        numerals, answers = find_numerals(language), table["answers"]
        words = {"minus": numerals.minus, "point": numerals.point, "yes": answers["yes"], "no": answers["no"]}
        rules += [_NUMBERS, _rule("_percent", [find_writing(language).symbols["%"]])]
        rules += [_rule(f"_{name}", patterns) for name, patterns in words.items()]
        rules += [_ORDINAL] if spell_number(1, language, "ordinal") else []
    if calendar := table.get("calendar"):
        rules += [*_dates(calendar, language), *_times(calendar), *_durations(calendar)]
    return "\n".join(rules)


def _rule(name: str, alternatives: Iterable[str]) -> str:
    return f"{'' if name.startswith('_') else 'public '}${name} = {' | '.join(alternatives) or '$VOID'};"


def _fill(pattern: str, **parts: str) -> str:
    return "(" + _PLACEHOLDER.sub(lambda found: f"({parts[found[1]]})", pattern) + ")"


def _digit(language: str) -> str:
    """Only the counting forms are digits: the German "eine" is none."""
    forms = {" ".join(spell_digits(str(digit), language)): digit for digit in range(10)}
    forms |= find_numerals(language).digits
    return _rule("_digit", (f'{words} {{out = "{digit}"}}' for words, digit in forms.items()))


def _dates(calendar: _Calendar, language: str) -> Iterator[str]:
    weekday = "$_weekday {out.weekday = rules.latest()}"
    names = zip(calendar["weekdays"], _WEEKDAYS, strict=True)
    yield _rule("_weekday", (f'({words}) {{out = "{name}"}}' for words, name in names))
    years = (f"{' '.join(w)} {{out = {y}}}" for y in range(1900, 2000) for w in spell_number(y, language, "year"))
    yield _rule("_year", ["/200/ $builtin.number.1900..2099", *years])
    yield _rule("_day_and_month", _days_and_months(calendar))
    full = _fill(
        calendar["date"],
        weekday=weekday,
        day_and_month="$_day_and_month {out.month = rules.latest().month; out.day = rules.latest().day}",
        year="$_year {out.year = rules.latest()}",
    )
    near = [
        f'{{out.which = "{which}"}} {_fill(calendar[which], weekday=weekday)}' for which in ("this", "next", "last")
    ]
    counted = [f"({words}) {{out.days_from_today = {days}}}" for words, days in calendar["days_from_today"].items()]
    yield _rule("date", [f"/12/ {full}", f"/2/ {_fill(calendar['weekday'], weekday=weekday)}", *near, *counted])


def _days_and_months(calendar: _Calendar) -> Iterator[str]:
    for days, months in _MONTHS_WITH_DAYS.items():
        day = f"($builtin.ordinal.{days} | $builtin.number.{days}) {{out.day = rules.latest()}}"
        month = " | ".join(f"({calendar['months'][number - 1]}) {{out.month = {number}}}" for number in months)
        yield f"/{29 if days == '1..29' else 1}/ {_fill(calendar['day_and_month'], day=day, month=month)}"


def _times(calendar: _Calendar) -> Iterator[str]:
    """Each part of the day has its own rule for the hours, which knows that "sieben" in the evening is 19."""
    yield "$_minute = /10/ $builtin.number.1..59 | $builtin.number.0..0 $builtin.number.0..9;"
    parts = {"{time}": None, **calendar["day_parts"]}
    for index, span in enumerate(parts.values()):
        for is_coming in (False, True):
            yield _rule(f"_hour{index}_{is_coming}", _hours(calendar, span, is_coming))
        clocks = (_clock(pattern, offset, f"$_hour{index}") for pattern, offset in calendar["clock"].items())
        yield _rule(f"_clock{index}", clocks)
    forms = [_fill(pattern, time=f"$_clock{index} {{out = rules.latest()}}") for index, pattern in enumerate(parts)]
    yield _rule("time", [f"/{2 * len(forms)}/ {forms[0]}", *forms[1:]])


def _hours(calendar: _Calendar, span: list[int] | None, is_coming: bool) -> Iterator[str]:
    """Yield the ways to name an hour, with its value. If it ``is_coming``, as in "halb acht", the value is one less."""

    def named(said: int) -> str:
        return _fill(calendar["hour"], number=f"$builtin.number.{said}..{said}")

    def with_period(words: str, hour: int) -> str:
        return f'{words} {{out.hour = {hour}; out.period = "{"am" if hour < 12 else "pm"}"}}'

    if span is None:
        for said in range(is_coming, 25):
            hour = (said - 1 or 12) if is_coming else said % 24
            yield f"{named(said)} {{out.hour = {hour}}}"
        yield with_period(f"({calendar['noon']})", 12 - is_coming)
        yield with_period(f"({calendar['midnight']})", (24 - is_coming) % 24)
        return
    first, last = span
    for hour in ((first + step) % 24 for step in range((last - first) % 24 + 1)):
        said = hour + is_coming
        yield with_period(f"({' | '.join(map(named, sorted({said % 12 or 12, said})))})", hour)


def _clock(pattern: str, offset: int, hours: str) -> str:
    """``offset`` is in minutes from the hour named. ``{minute}`` and ``{past}`` add, and ``{to}`` subtracts."""
    is_coming, most = offset < 0 or "{to}" in pattern, 14 if offset else 29
    said = _fill(
        pattern,
        hour=f"{hours}_{is_coming} {{out.hour = rules.latest().hour; out.period = rules.latest().period}}",
        minute="$_minute {out.minute += rules.latest()}",
        past=f"$builtin.number.1..{most} {{out.minute += rules.latest()}}",
        to=f"$builtin.number.1..{most} {{out.minute += -rules.latest()}}",
    )
    return f"{{out.hour = 0; out.minute = {offset + 60 * is_coming}}} {said}"


def _durations(calendar: _Calendar) -> Iterator[str]:
    yield _DURATION
    yield _rule("_and", [calendar["and"]])
    for unit, seconds in _SECONDS.items():
        yield _rule(f"_{unit}_unit", [calendar["units"][unit]])
        parts = {"unit": f"$_{unit}_unit", "number": "$builtin.number.1..99 {out += rules.latest()}"}
        forms = [f"/20/ $_count {{out = rules.latest()}} $_{unit}_unit"]
        forms += [f"{{out = {share}}} {_fill(pattern, **parts)}" for pattern, share in calendar["fractions"].items()]
        whole = [f"/20/ ({' | '.join(forms)}) {{out = out * {seconds}}}"]
        fixed = calendar["hours"].items() if unit == "hour" else ()
        yield _rule(f"_{unit}s", whole + [f"({words}) {{out = {share} * {seconds}}}" for words, share in fixed])
