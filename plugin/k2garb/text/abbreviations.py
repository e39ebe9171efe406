"""How English abbreviations and symbols are said. ``|`` parts the readings; the first is the usual one."""

ABBREVIATIONS = {
    "ave": "avenue|ave",
    "blvd": "boulevard",
    "cm": "centimeters|centimeter|centimetres|c m",
    "dr": "doctor|drive|d r",
    "etc": "et cetera",
    "ft": "feet|foot|fort",
    "jr": "junior",
    "kg": "kilograms|kilogram|kilos|k g",
    "km": "kilometers|kilometer|kilometres|k m",
    "lb": "pounds|pound",
    "lbs": "pounds",
    "ltd": "limited",
    "ml": "milliliters|millilitres|m l",
    "mph": "miles per hour|m p h",
    "mr": "mister",
    "mrs": "missus",
    "ms": "miss|miz|m s",
    "mt": "mount|m t",
    "ok": "okay|ok",
    "oz": "ounce|ounces|oz",
    "rd": "road",
    "sr": "senior",
    "st": "street|saint",
    "vs": "versus|v s",
}

UNITS = {
    "am": "a m",
    "g": "g|grams|gram",
    "l": "l|liters|liter",
    "m": "meters|meter|metres",
    "h": "h|hours|hour",
    "min": "minutes|minute",
    "mins": "minutes",
    "mm": "millimeters|millimeter|millimetres",
    "sec": "seconds|second",
    "w": "watts|watt",
}
"""Letters that are said like this only after a number."""

_ONES = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
ROMAN = {"X" * (number // 10) + _ONES[number % 10]: number for number in range(2, 30)}

SYMBOLS = {
    "&": "and|n",
    "%": "percent|per cent",
    "+": "plus",
    "@": "at",
    "=": "equals",
    "°": "degrees|degree",
    "°c": "degrees c|degrees celsius|degrees",
    "°f": "degrees f|degrees fahrenheit|degrees",
    "#": "pound|hash|sharp",
    "*": "star",
    ".": "dot|",
    "$": "dollars|dollar",
    "£": "pounds|pound",
    "€": "euros|euro",
    "¢": "cents|cent",
}

COMPARISONS = {"<": "less than|under", ">": "more than|over", "≤": "at most", "≥": "at least"}
"""These are said only before a number."""

FRACTIONS = {
    "1/2": "one half|half|a half",
    "1/3": "one third|a third",
    "2/3": "two thirds",
    "1/4": "one quarter|quarter|a quarter",
    "3/4": "three quarters",
    "1/8": "one eighth|an eighth",
}
"""The last reading is the one that follows a whole number and "and"."""

CURRENCIES = {"$": ("dollar", "cents"), "£": ("pound", "pence"), "€": ("euro", "cents")}

_INITIALISMS = "ac ai api atm ceo cpu eta eu faq fbi gpu hdmi ibm ip oj uk ui url usa usb uv vip"
INITIALISMS = frozenset(_INITIALISMS.split())
"""Said letter by letter in any case, although they have a vowel."""

_SHORT_WORDS = (
    "an and are as at be but by can do for from get go he her his how if in is me my new no not now of "
    "off on one or our out play set she so stop that the this to turn two up was we what who with yes you "
    "brr grr hm hmm hmmm mhm mm mmm nth pfft psst sh shh shhh tsk zzz"
)
SHORT_WORDS = frozenset(_SHORT_WORDS.split())
"""Never said letter by letter, even in capitals or with no vowel."""
