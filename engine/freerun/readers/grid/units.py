"""Units as people write them, and the words that mean time."""

import re

from freerun.data.dataset import Channel
from freerun.readers.options import ClockUnit

SECONDS: dict[ClockUnit, float] = {
    "ns": 1e-9,
    "us": 1e-6,
    "ms": 1e-3,
    "s": 1.0,
    "min": 60.0,
    "h": 3600.0,
    "d": 86400.0,
}
_CLOCK_SPELLINGS: dict[ClockUnit, str] = {
    "ns": "ns|nsecs?|nanos|nanoseconds?",
    "us": "[uµμ]s|[uµμ]secs?|micros|microseconds?",
    "ms": "ms|msecs?|millis|milliseconds?",
    "s": "s|secs?|seconds?|sek|sekunden?|secondes?|segundos?",
    "min": "mins?|minutes?|minuten",
    "h": "h|hrs?|hours?|stunden",
    "d": "d|days?",
}
_SYMBOL = (
    "[pnuµμmcdhkMG]?(?:m|g|s|A|V|W|J|N|Pa|Hz|K|F|H|C|S|T|L|l|Ω|[Oo]hms?|bar[ag]?|mol|rad|Wh|Ah|"
    "Nm|VA|Sa|[VA](?:DC|AC|dc|ac|rms|pp))|[°º] ?[CFK]?|o[CF]|℃|%(?: ?RH)?|‰|mmHg|dB[A-Za-z]{0,2}|"
    "(?i:deg(?:rees?)? ?[CFK]?|volts?|amps?|amperes?|watts?|newtons?|met(?:er|re)s?|kelvin|celsius|"
    "percent|pct|rpm|rev|psi[ag]?|atm|torr|pp[mb]|lux|lbf?|ft|in|mph|gpm|lpm|counts?|samples?|"
    f"strain|a\\.?u\\.?|p\\.?u\\.?|{'|'.join(_CLOCK_SPELLINGS.values())})"
)
_POWER = r"(?:\^?-?\d|[²³?]{1,2})?"
_UNIT = re.compile(
    rf"-|(?:-|1/)?\(?(?:{_SYMBOL}){_POWER}(?:[/*·. ]\(?(?:{_SYMBOL}){_POWER}\)?{_POWER}){{0,4}}"
)
_BRACKETED = re.compile(r"\[(.*)\]|\(([^()]*)\)")
_IN_NAME = (
    re.compile(r"\s*\[(?!\d+\])([^\[\]]*)\]"),
    re.compile(r"\s*\(((?:[^()]|\([^()]*\))*)\)"),
    re.compile(r"(?:,| /| in) (\S+)$"),
)
_REMARK = re.compile(r"\s+\([^()]*: [^()]*\)$")
_PROBE = re.compile(r"V\((?!.?V\))\w+\)|I\((?!.?A\))\w+\)")  # a circuit node, as in V(in)
_TIME_WORDS = re.compile(
    r"(?:date|run|sim|up|rel|abs)?time(?:stamp)?s?|tstamp|date|datum|elapsed|epoch|"
    r"zeit(?:stempel)?|temps|tiempo|tempo|tijd|tid|czas|tout|时间|時間|время"
)
_NARROW = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | {ord("−"): ord("-")}
_MULTIPLE = re.compile(r"\d ?[a-zµμ]+\)?$")  # ticks of 100 ms are not milliseconds
_WORD = re.compile(r"[A-Z]?[a-zµμ]+|[^\W\d_]+")


def narrow(text: str) -> str:
    """Full-width digits and brackets, and the typeset minus, as ASCII."""
    return text.translate(_NARROW)


def is_unit(text: str) -> bool:
    return len(text) < 30 and _UNIT.fullmatch(text) is not None


def unbracket(text: str) -> str:
    match = _BRACKETED.fullmatch(text)
    return (match[1] or match[2] or "").strip() if match else text


def split_label(label: str) -> Channel:
    """'T [degC]' is T in degC. Round brackets hold a unit only if it looks like one."""
    label = _REMARK.sub("", " ".join(narrow(label).split()))
    if not _PROBE.fullmatch(label):
        for pattern in _IN_NAME:
            for match in reversed(list(pattern.finditer(label))):
                unit = match[1].strip()
                if pattern is _IN_NAME[0] or is_unit(unit) or (" " not in unit and "/" in unit):
                    name = label[: match.start()] + label[match.end() :]
                    return Channel(name=name.strip(), unit=unit)
    return Channel(name=label)


def clock_unit(text: str) -> ClockUnit | None:
    if text in ("H", "mS", "uS", "µS", "nS"):  # henry and siemens
        return None
    spellings = _CLOCK_SPELLINGS.items()
    return next((unit for unit, words in spellings if re.fullmatch(words, text.lower())), None)


def clock_unit_in_name(name: str) -> ClockUnit | None:
    """The unit that ends 'time_ms' or 'timeMs', or is the whole of 'millis'."""
    words = [] if _MULTIPLE.search(name) else words_of(name)
    return clock_unit(words[-1]) if words and (len(words) > 1 or len(words[0]) > 1) else None


def names_time(name: str) -> bool:
    words = words_of(name)
    if words[:1] == ["t"] or words == ["x", "value"]:
        return len(words) == 1 or words[0] == "x" or clock_unit(words[1]) is not None
    # 'hours' counts up, while 'hour' is one field of a date.
    field = words in (["day"], ["hour"], ["minute"], ["second"])
    only_unit = len(words) == 1 and not field and clock_unit_in_name(name) is not None
    return only_unit or any(_TIME_WORDS.fullmatch(word) for word in words)


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]
