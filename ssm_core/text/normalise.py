"""Text normalisation: folds spelling differences that do not affect meaning."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Literal

import opencc
import regex

_INVISIBLE = regex.compile(r"[[\p{Default_Ignorable_Code_Point}\p{Cf}\p{Cs}\p{Cc}]--\s]+", regex.V1)
# NFKC would turn 10² into 102 and 1½ into 11/2, so those characters are excluded.
_FOLDABLE = regex.compile(r"[^\p{No}\p{Decomposition_Type=Super}\p{Decomposition_Type=Sub}]+")
_HAN = regex.compile(r"[一-鿿]")
_SPACES = regex.compile(r"[^\S\n]+")
# Chinese does not use spaces, so a space next to a Han character is redundant.
_REDUNDANT_SPACE = regex.compile(r" (?:(?=[\p{Han}\n]|\Z)|(?<=(?:[\p{Han}\n]|\A) ))")
_STRAIGHT_QUOTES = dict(zip("‘’“”", "''\"\"", strict=True))
# The traditional and Hong Kong forms that OpenCC does not convert. Taiwan writes 幺 as 么, so
# OpenCC would corrupt the simplified 什么 and 怎么.
_VARIANTS = dict(zip("幺妳牠衞暱揹枱敍於菓伕著", "么你它卫昵背台叙于果夫着", strict=True))
# 乾, once converted, after a common surname or a nickname prefix, or before a type of place.
_QIAN_IN_NAME = regex.compile(
    "(?<=[王李张刘陈杨赵吴周徐孙朱胡郭林罗郑梁谢宋唐许韩冯邓曹彭萧肖董袁潘蒋蔡杜魏吕丁沈姚卢崔谭"
    "陆廖贾韦邹孟熊秦邱尹薛雷侯陶贺郝龚邵小阿])干|干(?=[县州陵镇乡村])"
)
_MAX_WORD_LENGTH = 4  # characters of context on each side, for a reverse conversion


@cache
def load_converter(configuration: str) -> opencc.OpenCC:
    return opencc.OpenCC(configuration)


def is_encodable(text: str, encoding: str) -> bool:
    try:
        text.encode(encoding)
    except UnicodeEncodeError:
        return False
    return True


def _replace_characters(text: str, replacements: dict[str, str]) -> str:
    for variant, standard in replacements.items():  # faster than `str.translate`
        text = text.replace(variant, standard)
    return text


def _apply_unicode_form(form: Literal["NFC", "NFKC"], text: str) -> str:
    """Normalise each line of `text` separately, so that most pass Unicode's quick check."""
    return "\n".join([unicodedata.normalize(form, line) for line in text.split("\n")])


def _fold_unicode_texts(texts: Sequence[str]) -> list[str]:
    # One pass over all the lines is several times faster than a pass for each.
    text = _INVISIBLE.sub("", "\n".join(text.replace("\n", " ") for text in texts))
    text = _FOLDABLE.sub(lambda match: _apply_unicode_form("NFKC", match[0]), text)
    text = _apply_unicode_form("NFC", text.casefold())
    text = _REDUNDANT_SPACE.sub("", _SPACES.sub(" ", text))
    return _replace_characters(text, _STRAIGHT_QUOTES).split("\n")


def _fold_lines(texts: Sequence[str]) -> str:
    """Apply every step but simplification to `texts`, and return them as one line each."""
    # In printable ASCII, only the case and the spaces can change.
    lines = [
        " ".join(text.lower().split()) if text.isascii() and text.isprintable() else None
        for text in texts
    ]
    others = [text for text, line in zip(texts, lines, strict=True) if line is None]
    folded = iter(_fold_unicode_texts(others) if others else ())
    return "\n".join([next(folded) if line is None else line for line in lines])


def _simplify_characters(text: str) -> str:
    """Convert each traditional character of `text`. The result has the same length."""
    return _replace_characters(load_converter("tw2s").convert(text), _VARIANTS)


def predict_traditional_character(simplified: str, index: int) -> str:
    """Return the usual traditional form of `simplified[index]` in its context."""
    start = max(index - _MAX_WORD_LENGTH, 0)
    context = simplified[start : index + _MAX_WORD_LENGTH + 1]
    return load_converter("s2tw").convert(context)[index - start]


def _restore_qian(text: str, simplified: str) -> str:
    """Undo the conversion of 乾 to 干 in `simplified` where `text` uses it as a name.

    Simplified Chinese writes 干 for gān (dry) and retains 乾 for qián, as in 李乾 and 乾县.
    """
    has_traditional = text.replace("乾", "干") != simplified.replace("乾", "干")
    # Big5 has no simplified characters.
    is_simplified = not has_traditional and not is_encodable("".join(_HAN.findall(text)), "big5")
    characters = list(simplified)
    context = simplified.replace(
        "的", " "
    )  # OpenCC has 乾的 as a phrase, but 的 also follows names
    for match in regex.finditer("乾", text):
        index = match.start()
        is_name = is_simplified or _QIAN_IN_NAME.match(simplified, index)
        if is_name and predict_traditional_character(context, index) != "乾":
            characters[index] = "乾"
    return "".join(characters)


def fold_texts(texts: Sequence[str]) -> list[str]:
    """Return `normalise_texts(texts)`, but with traditional characters unconverted."""
    return _fold_lines(texts).split("\n") if len(texts) else []


def normalise_texts(texts: Sequence[str]) -> list[str]:
    """Fold width, case and traditional characters in `texts`; drop invisibles and extra spaces."""
    if not len(texts):
        return []
    text = _fold_lines(texts)
    lines = (text if text.isascii() else _simplify_characters(text)).split("\n")
    if "乾" not in text:
        return lines
    return [
        _restore_qian(folded, line) if "乾" in folded else line
        for folded, line in zip(text.split("\n"), lines, strict=True)
    ]


def normalise_text(text: str) -> str:
    return normalise_texts([text])[0]
