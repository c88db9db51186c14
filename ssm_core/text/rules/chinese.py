"""The Chinese perturbation rules, by kind."""

from functools import partial

from ssm_core.text.rules import chinese_edits as edits
from ssm_core.text.rules import chinese_frames as frames
from ssm_core.text.rules import chinese_numbers as numbers
from ssm_core.text.rules import chinese_typos as typos
from ssm_core.text.rules.edits import validate_rule_outputs
from ssm_core.text.rules.rule import Rule

_RULES: dict[str, list[Rule]] = {
    "negation": [
        # 能退吗 and 不能退吗 ask the same thing, so yes-no questions are negated only in frames.
        partial(edits.rewrite_text, "affirm", unless="polar"),
        partial(edits.rewrite_text, "negate", unless="polar_or_negative"),
        edits.negate_word,
        partial(frames.sample_frame_pair, "negation", same=False),
    ],
    "number": [
        numbers.change_digits,
        numbers.change_numeral,
        partial(edits.rewrite_text, "unit"),
        partial(numbers.insert_number, same=False),
        partial(frames.insert_phrase, "quantities", same=False),
        partial(frames.sample_frame_pair, "number", same=False),
    ],
    "entity": [
        partial(edits.substitute_contrasting_word, "siblings"),
        partial(frames.insert_entries, "siblings", same=False),
    ],
    "antonym": [
        partial(edits.substitute_contrasting_word, "antonyms"),
        partial(edits.rewrite_text, "opposite", unless="alternative"),
        partial(frames.insert_entries, "antonyms", same=False),
        partial(frames.sample_frame_pair, "antonym", same=False),
    ],
    "time": [
        partial(edits.substitute_contrasting_word, "times"),
        partial(edits.rewrite_text, "before_after"),
        partial(frames.insert_phrase, "times", same=False),
        partial(frames.sample_frame_pair, "time", same=False),
    ],
    "question_type": [
        partial(edits.rewrite_text, "question_type"),
        partial(frames.sample_frame_pair, "question", same=False),
    ],
    "swap": [
        partial(edits.swap_arguments, "directed"),
        partial(edits.rewrite_text, "swap", unless="distance"),
        partial(frames.swap_frame_arguments, "directed"),
    ],
    "synonym": [
        partial(edits.substitute_synonyms, "synonyms"),
        partial(edits.substitute_synonyms, "times"),
        partial(edits.rewrite_text, "question_wording"),
        partial(edits.rewrite_text, "wording", unless="verbatim"),
        partial(frames.insert_entries, "synonyms", same=True),
        partial(frames.insert_phrase, "times", same=True),
        partial(frames.insert_phrase, "quantities", same=True),
        numbers.spell_number,
        partial(numbers.insert_number, same=True),
        partial(frames.sample_frame_pair, "question", same=True),
        partial(frames.sample_frame_pair, "negation", same=True),
        partial(frames.sample_frame_pair, "antonym", same=True),
        partial(frames.sample_frame_pair, "time", same=True),
    ],
    "filler": [
        partial(edits.add_filler, prefix=True, suffix=False),
        partial(edits.add_filler, prefix=False, suffix=True),
        partial(edits.add_filler, prefix=True, suffix=True),
        partial(edits.rewrite_text, "particle"),
    ],
    "typo": [
        partial(typos.add_typo, partial(typos.substitute_homophone, fuzzy=False)),
        partial(typos.add_typo, partial(typos.substitute_homophone, fuzzy=True)),
        partial(typos.add_typo, typos.substitute_similar_glyph),
        partial(typos.add_typo, typos.duplicate_character),
        partial(typos.add_typo, typos.transpose_characters),
        partial(edits.rewrite_text, "misspelling", unless="verbatim"),
    ],
    "reorder": [
        partial(edits.swap_arguments, "symmetric"),
        partial(edits.rewrite_text, "coordination"),
        partial(edits.rewrite_text, "move", unless="verbatim"),
        edits.move_object_to_front,
        partial(frames.swap_frame_arguments, "symmetric"),
        partial(frames.sample_frame_pair, "directed", same=True),
        partial(frames.sample_frame_pair, "moved", same=True),
    ],
}

RULES = validate_rule_outputs(_RULES)
