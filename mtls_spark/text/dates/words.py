"""The English words for months, weekdays and small numbers."""

MONTH_NAMES = "January February March April May June July August September October November December".split()  # noqa: SIM905
WEEKDAY_NAMES = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
MONTHS = {name[:3].lower(): number for number, name in enumerate(MONTH_NAMES, 1)}
MONTH_SPELLINGS = list(dict.fromkeys([*MONTH_NAMES, "Sept", *(name[:3] for name in MONTH_NAMES)]))

MONTH = f"(?:{'|'.join(MONTH_SPELLINGS)})"
WEEKDAY_OR_SHORT = "|".join([*WEEKDAY_NAMES, "Tues", "Thurs?", *(name[:3] for name in WEEKDAY_NAMES)])

_CARDINALS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty"
)
_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth fifteenth "
    "sixteenth seventeenth eighteenth nineteenth twentieth"
)
COUNTS = {word: n for n, word in enumerate(_CARDINALS.split(), 1)} | {"a": 1, "thirty": 30, "forty": 40, "fifty": 50}
ORDINALS = {word: n for n, word in enumerate(_ORDINALS.split(), 1)} | {"thirtieth": 30, "thirty-first": 31}
ORDINALS |= {f"twenty-{word}": 20 + n for word, n in ORDINALS.items() if n < 10}
COUNT = rf"\d{{1,3}}|(?:twenty|thirty|forty|fifty)-(?:{'|'.join(list(COUNTS)[:9])})|{'|'.join(COUNTS)}"


def day_number(written: str) -> int:
    """The day in "3", "3rd" or "third"."""
    return ORDINALS.get(written.lower()) or int(written.lower().rstrip("stndrh"))


def count_number(written: str) -> int:
    """The count in "3", "a" or "twenty-five"."""
    return int(written) if written.isdigit() else sum(COUNTS[word] for word in written.lower().split("-"))


def weekday_number(written: str) -> int:
    """Monday, or Mon, is 0."""
    return [name[:3] for name in WEEKDAY_NAMES].index(written[:3].title())
