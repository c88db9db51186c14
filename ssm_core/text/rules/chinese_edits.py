"""Chinese rules that edit the given sentence."""

import re
from functools import cache
from itertools import pairwise
from random import Random

from ssm_core.text.rules import chinese_lexicon as lexicon
from ssm_core.text.rules.edits import Pair, Rewrite, apply_rewrite, replace_span

_FINAL_PUNCTUATION = re.compile(r"[?!.。,~…]+$")
_HOW_TO_QUESTION = re.compile(r"(怎么|如何|怎样)(?!样)([^,?!。]{3,10})(\??)")
_NEGATION_CUES = ("为什么", "为啥", "我", "他", "她")


@cache
def _compile_rewrites(name: str) -> list[Rewrite]:
    rows = lexicon.read_lexicon_table("patterns")[name]
    return [(re.compile(pattern), templates) for pattern, *templates in rows]


def rewrite_text(name: str, text: str, rng: Random, unless: str | None = None) -> Pair | None:
    """Apply a `zh-patterns` rewrite of `name`, unless `text` has a word of list `unless`."""
    if unless and lexicon.contains_listed_word(text, unless):
        return None
    return apply_rewrite(_compile_rewrites(name), text, rng)


def substitute_contrasting_word(name: str, text: str, rng: Random) -> Pair | None:
    """Replace a word of `text` with a contrasting one of lexicon `name` that `text` lacks."""
    alternatives = lexicon.get_alternatives(name, same=False)
    if not (spans := lexicon.find_entry_spans(text, alternatives, min_length=2)):
        return None
    start, end = rng.choice(spans)
    replacement = rng.choice(alternatives[text[start:end]])
    if replacement in text or text.count(text[start:end]) > 1:
        return None
    return text, replace_span(text, (start, end), replacement)


def substitute_synonyms(name: str, text: str, rng: Random) -> Pair | None:
    """Replace up to three words of `text` with synonyms, unless it is about a name or wording."""
    if lexicon.contains_listed_word(text, "verbatim"):
        return None
    alternatives = lexicon.get_alternatives(name, same=True)
    spans = lexicon.find_entry_spans(text, alternatives, min_length=2)
    result = text
    for start, end in sorted(rng.sample(spans, min(len(spans), rng.randint(1, 3))), reverse=True):
        replacement = rng.choice(alternatives[text[start:end]])
        if replacement not in text or replacement in text[start:end]:
            result = replace_span(result, (start, end), replacement)
    return text, result


def negate_word(text: str, rng: Random) -> Pair | None:
    """Negate a verb or adjective that follows 为什么 or a pronoun, or precedes 的."""
    if lexicon.contains_listed_word(text, "polar_or_negative", "verbatim"):
        return None
    spans = [
        (start, end)
        for start, end in lexicon.find_content_spans(text, "va")
        if lexicon.get_pos_tag(text[start:end]) in ("v", "a")
        and text[start] != "最"
        and (text.endswith(_NEGATION_CUES, 0, start) or text.startswith("的", end))
    ]
    if not spans:
        return None
    start, end = rng.choice(spans)
    is_action = lexicon.get_pos_tag(text[start:end]) == "v" and not text.startswith("的", end)
    return text, replace_span(text, (start, start), rng.choice("不没") if is_action else "不")


def swap_arguments(connectives: str, text: str, rng: Random) -> Pair | None:
    """Swap two sibling words of `text` that are joined by a word of list `connectives`."""
    siblings = lexicon.get_alternatives("siblings", same=False)
    pattern, results = lexicon.build_alternation(connectives), []
    spans = lexicon.find_entry_spans(text, siblings)
    for (start, first_end), (second_start, end) in pairwise(spans):
        first, second = text[start:first_end], text[second_start:end]
        connective = text[first_end:second_start]
        if second not in siblings[first] or not pattern.fullmatch(connective):
            continue
        # In "苹果和三星手机壳" an adjacent word may modify only one of the two.
        starts_phrase = start == 0 or text[start - 1] in ",是吃用的买"
        ends_phrase = lexicon.build_alternation("after_pair").match(text, end)
        if connectives == "directed" or (starts_phrase and ends_phrase):
            results.append(replace_span(text, (start, end), second + connective + first))
    if not results or lexicon.contains_listed_word(text, "distance"):
        return None
    return text, rng.choice(results)


def move_object_to_front(text: str, rng: Random) -> Pair | None:
    """Move the object of `text` to the front: 怎么修改密码 becomes 密码怎么修改."""
    if not (match := _HOW_TO_QUESTION.fullmatch(text)):
        return None
    verb, *rest = [match[2][start:end] for start, end in lexicon.find_word_spans(match[2])]
    if lexicon.get_pos_tag(verb) != "v" or verb in "让使把去用能会有是要才能可以":
        return None
    if not rest or any(lexicon.get_pos_tag(word)[0] != "n" for word in rest):
        return None
    return text, "".join(rest) + match[1] + verb + match[3]


def add_filler(text: str, rng: Random, *, prefix: bool, suffix: bool) -> Pair | None:
    result = text
    if suffix:
        separator = "" if _FINAL_PUNCTUATION.search(text) else rng.choice(",,,?。")
        result += separator + rng.choice(lexicon.get_word_list("closing"))
    if prefix:
        result = rng.choice(lexicon.get_word_list("opening")) + rng.choice([",", ",", ""]) + result
    if prefix and rng.random() < 0.25:
        result = rng.choice(lexicon.get_word_list("greeting")) + rng.choice(",,!") + result
    return text, result
