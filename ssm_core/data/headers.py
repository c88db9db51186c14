"""Finding the header and the title rows among the first non-blank rows of a table."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from itertools import permutations
from operator import or_
from statistics import median, mode
from typing import NamedTuple

from ssm_core.data.column_roles import get_column_role, get_faq_column_role, normalise_column_name
from ssm_core.data.labels import is_label_word, is_undecided
from ssm_core.tables.column_names import generate_column_name

_NUMBER_OR_DATE = re.compile(r"[-+]?[$¥€£]?\.?\d[\d.,:/\-+ TZeE%年月日时分秒]*([AP]M)?")
_CODE = re.compile(r"(?=.*\d)[!-~]+|https?://\S+")
_SNAKE_CASE = re.compile(r"[A-Za-z]+(_[A-Za-z0-9]+)+")
_SENTENCE_END = re.compile(r"[?？。!！.]\s*$")
_SENTENCE_WORD = re.compile(
    r"怎|如何|什[么麼]|为啥|[吗嗎呢哪我你您了吧啊呀]|多[少久]|能不能|可以|[没沒]有|不[能会會到上]"
    r"|^(how|what|why|where|when|who|which|can|could|do|does|is|are|please)\s.*\s"
    r"|\b(i|my|me|you|your|we|he|she|they)\b",
    re.IGNORECASE,
)
# The nouns that end a column name, and the words that qualify them.
_NOUN = (
    "(question|sentence|text|title|answer|message|utterance|phrase|phrasing|wording|content|input"
    "|output|name|description|subject|body|type|status|result|time|date|id|number|list|label|intent"
    "|prompt|request|reference|prediction|rewrite|ticket|issue|item|column|match|article)s?"
    "|quer(y|ies)|entr(y|ies)|[ie]nquir(y|ies)|faqs?|问[题法句]?|問[題法句]?|句子?|文本|[内內]容"
    "|原[话話文]|[标標][题題]|答案|回[复覆答]|话术|話術|描述|名[称稱]|[类類][型别別]|[状狀][态態]|[结結]果"
    "|[时時][间間]|日期|[编編][号號]|列表|清[单單]|[条條]目|[输輸][入出]|消息|留言|[说說]法|表述|意[图圖]"
    "|知[识識][点點]?|改[写寫]|[语語]料|[咨諮][询詢]|提[问問]|主[题題]"
)
_QUALIFIER = (
    "user|customer|client|agent|bot|kb|original|new|old|raw|source|target|matched|predicted|expected"
    "|actual|standard|similar|candidate|common|first|second|support|test|的|用[户戶]|客[户戶服]|[访訪]客"
    "|[机機]器人|知[识識][库庫]|原始?|新|[旧舊]|[标標][准準]|相似|候[选選]|命中|匹配|[预預][测測期]|期望"
    "|[实實][际際]|常[见見]|[测測][试試]|工[单單]|人工|[后後前]"
)
_ENDS_WITH_NOUN = re.compile(rf".*({_NOUN})[\dab前后後]?")
_COMPOUND_NAME = re.compile(rf"({_QUALIFIER}|{_NOUN}){{0,4}}({_NOUN})[\dab]?")
_VALUE_NOUN = re.compile(r"(?i)(time|date|number|[时時][间間]|日期|[号號])$")
_LIST_TITLE = re.compile(r"(?i)([\w-]+ ){1,2}(questions|queries)|\w{,8}(列表|[汇匯][总總])")
_LABEL_QUESTION = re.compile(r"是否\w+|.*\w[?？]")
_MAX_CHINESE_NAME_LENGTH = 5
_MAX_TITLE_ROWS = 20
_MAX_FULL_TITLE_ROWS = 3
_MAX_INSPECTED_COLUMNS = 100


class TableStart(NamedTuple):
    row_index: int  # of the header, or else of the first data row
    has_header: bool
    is_certain: bool = False


class _Column(NamedTuple):
    name: str  # the cell in the candidate header
    cells: list[str]  # the non-blank cells below it


def find_table_start(
    rows: list[list[str]], header: bool | None, selected_names: Collection[str]
) -> TableStart:
    """Find where the table starts in `rows`. `header` overrides whether it starts with a header.

    A row that contains one of `selected_names`, which the user gave for columns, is the header.
    """
    rows = [[cell.strip() for cell in row[:_MAX_INSPECTED_COLUMNS]] for row in rows]
    modal_count = mode(_count_cells(row) for row in reversed(rows))
    candidates = _list_candidate_rows(rows, modal_count)
    names = {name.strip().casefold() for name in selected_names}
    if header is False:
        return TableStart(_count_title_rows(rows), False)
    for index in candidates:
        cells = [cell for cell in rows[index] if cell]
        is_selected = [cell.casefold() in names for cell in cells]
        if any(is_selected) or _has_known_names(rows, index):
            is_certain = all(map(or_, is_selected, map(_is_known_name, cells), strict=True))
            names_both_sentences = {"first", "second"} <= set(map(get_column_role, cells))
            return TableStart(index, True, is_certain or names_both_sentences)
    wide_rows = [index for index in candidates if 2 * _count_cells(rows[index]) > modal_count]
    for index in wide_rows:
        if _has_unknown_names(_get_columns(rows[index:])):
            return TableStart(index, True)
        if _count_cells(rows[index]) >= modal_count:
            break
    if header:
        return TableStart(min(wide_rows, default=0), True)
    return TableStart(_count_title_rows(rows), False)


def _count_cells(row: Iterable[str]) -> int:
    return sum(map(bool, row))


def _list_candidate_rows(rows: list[list[str]], modal_count: int) -> list[int]:
    """Return the indices of the rows that may be the header, up to the first that is data."""
    candidates, full_row_count = [], 0
    for index, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        if _count_cells(row) >= min(2, modal_count):
            candidates.append(index)
        if _count_cells(row) >= modal_count:
            full_row_count += 1
            if full_row_count == _MAX_FULL_TITLE_ROWS or any(map(_is_sentence, row)):
                break
    return candidates


def _count_title_rows(rows: list[list[str]]) -> int:
    """Count the leading rows of one cell that cannot be half a pair, in a table with no header."""
    if mode(len(row) for row in reversed(rows)) == 1:
        return 0
    for index, row in enumerate(rows[:-1]):
        is_misaligned = len(row) == 1 or (_is_value(rows[-1][0]) and not _is_value(row[0]))
        if any(row[1:]) or not is_misaligned:
            return index
    return len(rows) - 1


def _get_columns(rows: list[list[str]]) -> list[_Column]:
    return [
        _Column(name, [row[index] for row in rows[1:] if index < len(row) and row[index]])
        for index, name in enumerate(rows[0])
        if name
    ]


def compute_fraction(cells: list[str], predicate: Callable[[str], object]) -> float:
    return sum(bool(predicate(cell)) for cell in cells) / max(len(cells), 1)


def is_number_or_date(cell: str) -> bool:
    return bool(_NUMBER_OR_DATE.fullmatch(unicodedata.normalize("NFKC", cell).strip()))


def _is_value(cell: str) -> bool:
    return is_number_or_date(cell) or is_label_word(cell) or is_undecided(cell)


def _is_known_name(cell: str) -> bool:
    return bool(get_column_role(cell) or get_faq_column_role(cell))


def _is_sentence(cell: str) -> bool:
    if _is_known_name(cell) or _is_compound_name(cell):
        return False
    return bool(re.search("[?？。!！]", cell) or _SENTENCE_WORD.search(cell))


def _is_same_series(column: _Column) -> bool:
    """Return whether the name and the next cell differ only in digits, like q1 and q2."""
    name, cells = column
    return (
        bool(cells) and name != cells[0] and re.sub(r"\d", "", name) == re.sub(r"\d", "", cells[0])
    )


def _has_known_names(rows: list[list[str]], index: int) -> bool:
    """Return whether the row at `index` has two recognised column names, or consists of one."""
    columns = _get_columns(rows[index:])
    names = [column.name for column in columns]
    is_pandas_default = len(names) > 1 and names == list(map(str, range(len(names))))
    if is_pandas_default or rows[index][0] == generate_column_name(0):
        return True
    known_names = [c.name for c in columns if _is_known_name(c.name) and not _is_same_series(c)]
    if len(names) == 1:  # further down a list of keywords, a name is one more keyword
        is_below_title = compute_fraction(columns[0].cells, _is_sentence) >= 0.5
        return bool(known_names) and (index == 0 or is_below_title)
    # In a table of word pairs, a row may well be `title, text, 0` or `title, car, match`.
    has_label = any(
        name in ("0", "1") or (is_label_word(name) and name in cells) for name, cells in columns
    )
    return len(known_names) >= 2 and (not has_label or "first" in map(get_column_role, names))


def _is_typed(column: _Column) -> bool:
    """Return whether the cells are numbers, dates, labels or codes, with a few exceptions."""
    return compute_fraction(column.cells, lambda c: _is_value(c) or _CODE.fullmatch(c)) >= 0.8


def _is_like_data(column: _Column) -> bool:
    """Return whether the name is of the same kind as the cells below it."""
    name, cells = column
    if name.casefold() in map(str.casefold, cells) or is_number_or_date(name):
        return True
    if not _is_typed(column):
        return False
    if is_label_word(name):  # `Correct` above yes and no is a name; `yes` above no is not
        return len(set(cells)) < 2 and not all(map(is_number_or_date, cells))
    qualifies_label = any(len(cell) > 1 and name.endswith(cell) for cell in cells)  # 部分相似
    is_stray_label = is_undecided(name) or qualifies_label
    return (is_stray_label or _is_same_series(column)) and not _is_known_name(name)


def _ends_with_noun(cell: str) -> bool:
    return bool(_ENDS_WITH_NOUN.fullmatch(normalise_column_name(cell)))


def _has_name_wording(column: _Column) -> bool:
    if _VALUE_NOUN.search(column.name):  # above sentences, 到账时间 is one more sentence
        return _is_typed(column)
    return _ends_with_noun(column.name) and compute_fraction(column.cells, _ends_with_noun) < 0.3


def _has_name_shape(column: _Column) -> bool:
    """Return whether the name is short and unpunctuated above cells that are neither."""
    name, cells = column
    if len(cells) < 2 or _SENTENCE_END.search(name):
        return False
    is_shortest = len(name) < min(map(len, cells))
    if compute_fraction(cells, _SENTENCE_END.search) >= 0.8:
        return is_shortest or len(name.split()) <= 2
    return is_shortest and len(cells) >= 5 and len(name) <= median(map(len, cells)) / 2


def _is_compound_name(name: str) -> bool:
    return bool(_COMPOUND_NAME.fullmatch(normalise_column_name(name)))


def _is_short(name: str) -> bool:
    return not _SENTENCE_END.search(name) and len(name.encode()) <= 30 and len(name.split()) <= 4


def _has_unknown_names(columns: list[_Column]) -> bool:
    """Return whether the cells above `columns` differ from those below as names do from data."""
    if any(map(_is_like_data, columns)):
        return False
    names = [column.name for column in columns]
    if len(columns) == 1:  # the first item of a list may well be short, or end with a noun
        is_name = _is_compound_name(names[0]) or bool(_LIST_TITLE.fullmatch(names[0]))
        return is_name and not _is_sentence(names[0])
    if any(_is_typed(column) and _LABEL_QUESTION.fullmatch(column.name) for column in columns):
        return True
    has_known_name = any(len(n) > 1 and _is_known_name(n) and not is_label_word(n) for n in names)
    if has_known_name and all(map(_is_short, names)):
        return True
    if any(map(_is_sentence, names)):
        return False
    if all(_SNAKE_CASE.fullmatch(name) for name in names):
        return True
    is_named = [
        _has_name_wording(column) or _has_name_shape(column) or _is_known_name(column.name)
        for column in columns
    ]
    if not all(named or _is_short(name) for named, name in zip(is_named, names, strict=True)):
        return False
    has_typed_column = any(_is_typed(c) and not re.search(r"\d", c.name) for c in columns)
    if has_typed_column or any(map(_is_compound_name, names)):
        return True
    # Search queries such as 夸奖同事的句子 also end with a noun, and resemble each other.
    is_query = any(len(name) > _MAX_CHINESE_NAME_LENGTH and not name.isascii() for name in names)
    return all(is_named) and not is_query and not any(a in b for a, b in permutations(names, 2))
