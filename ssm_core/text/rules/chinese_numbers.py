"""Chinese rules that change a number or spell it another way."""

import re
from random import Random

from ssm_core.text.rules.chinese_frames import fill_frames
from ssm_core.text.rules.chinese_lexicon import get_word_list
from ssm_core.text.rules.edits import Pair, perturb_digits, replace_span

_DIGITS = "零一二三四五六七八九"
_UNIT = "(?=[个天年月岁周次元块斤米期号点楼级人张件岁倍折年]|小时|分钟|公里|公斤|厘米)"
_NUMBER = re.compile(r"[0-9]{1,12}")
_QUANTITY = re.compile(rf"(?<![0-9a-z.:/-])[1-9][0-9]{{0,2}}{_UNIT}")
# A bare 一 is more often an article than a count.
_NUMERAL = re.compile(
    rf"(?<=第)[一二三四五六七八九十]|[两二三四五六七八九](?={_UNIT}|[十百千万])"
    r"|(?<![这那哪每同有])一(?=[年岁周万千百]|个月|小时|分钟)|(?<=[初高大])[一二三](?![个下点些样定直般])"
)


def format_chinese_numeral(number: int) -> str:
    """Format `number`, from 1 to 99,999,999, in Chinese numerals."""

    def spell_value(value: int) -> str:
        for size, name in ((10_000, "万"), (1000, "千"), (100, "百"), (10, "十")):
            if value >= size:
                head, rest = divmod(value, size)
                zero = "零" if 0 < rest < size // 10 else ""
                return spell_value(head) + name + zero + (spell_value(rest) if rest else "")
        return _DIGITS[value]

    return re.sub("^二(?=[百千万])", "两", re.sub("^一十", "十", spell_value(number)))


def _list_spellings(number: int, suffix: str) -> list[str]:
    """List the spellings of `number` before `suffix`: digits first, then Chinese numerals."""
    is_count = number == 2 and not suffix.startswith(tuple("月号楼级折期层线"))
    abbreviations = [f"{number // 10_000}万"] if number % 10_000 == 0 else []
    return [str(number), "两" if is_count else format_chinese_numeral(number), *abbreviations]


def change_digits(text: str, rng: Random) -> Pair | None:
    if not (matches := list(_NUMBER.finditer(text))):
        return None
    match = rng.choice(matches)
    digits = perturb_digits(match[0], rng)
    is_equal = int(digits) == int(match[0])
    return None if is_equal else (text, replace_span(text, match.span(), digits))


def change_numeral(text: str, rng: Random) -> Pair | None:
    if not (match := _NUMERAL.search(text)):
        return None
    return text, replace_span(text, match.span(), rng.choice("三四五六七八九"))


def spell_number(text: str, rng: Random) -> Pair | None:
    if not (match := _QUANTITY.search(text)):
        return None
    number, suffix = int(match[0]), text[match.end() :]
    is_ordinal = text.endswith("第", 0, match.start())
    numeral = format_chinese_numeral(number) if is_ordinal else _list_spellings(number, suffix)[1]
    return text, replace_span(text, match.span(), numeral)


def insert_number(text: str, rng: Random, *, same: bool) -> Pair | None:
    """Fill a frame with two spellings of one number if `same`, else with two numbers."""
    size = rng.choice(["small", "small", "large"])
    frame = rng.choice(get_word_list(f"{size}_number"))
    scale = 10 ** rng.randint(1, 4) if size == "large" else 1
    first = rng.randint(1, rng.choice([9, 9, 30])) * scale
    second = first if same else int(perturb_digits(str(first), rng))
    if not same and first == second:
        return None
    prefix, suffix = frame.split("_")
    if prefix.endswith("第"):
        left, right = ([str(number), format_chinese_numeral(number)] for number in (first, second))
    else:
        left, right = _list_spellings(first, suffix), _list_spellings(second, suffix)
    spellings = rng.sample(left, 2) if same else (rng.choice(left), rng.choice(right))
    return fill_frames((prefix + spellings[0] + suffix, prefix + spellings[1] + suffix), text, rng)
