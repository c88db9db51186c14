"""The English perturbation rules, by kind."""

from functools import partial

from ssm_core.text.rules import english_frames as frames
from ssm_core.text.rules import english_noise as noise
from ssm_core.text.rules import english_words as words
from ssm_core.text.rules.edits import validate_rule_outputs
from ssm_core.text.rules.rule import Rule

_CONTENT_SECTIONS = ("noun", "verb", "adjective", "adverb")
_SYNONYM_SECTIONS = (*_CONTENT_SECTIONS, "name", "time", "amount")
_ENTITY_SECTIONS = ("name", "noun", "verb", "adjective")

_RULES: dict[str, list[Rule]] = {
    "negation": [
        partial(frames.rewrite_text, "add negation"),
        partial(frames.rewrite_text, "drop negation"),
        partial(words.substitute_entries, "antonyms", ("negated",)),
        partial(words.insert_entries, "antonyms", ("negated",)),
        partial(frames.sample_frame_pair, "negation", same=False),
    ],
    "number": [
        words.change_number,
        partial(frames.rewrite_text, "unit"),
        partial(words.insert_number, same=False),
        partial(words.insert_entries, "siblings", ("amount",)),
    ],
    "entity": [
        partial(words.substitute_entries, "siblings", ("name",)),
        partial(words.substitute_entries, "siblings", _ENTITY_SECTIONS),
        partial(words.insert_entries, "siblings", _ENTITY_SECTIONS),
    ],
    "antonym": [
        partial(words.substitute_entries, "antonyms", (*_CONTENT_SECTIONS, "other")),
        partial(words.insert_entries, "antonyms", _CONTENT_SECTIONS),
    ],
    "time": [
        partial(frames.rewrite_text, "time"),
        partial(words.substitute_entries, "siblings", ("when", "time")),
        partial(words.insert_entries, "siblings", ("time",)),
        partial(frames.sample_frame_pair, "time", same=False),
    ],
    "question_type": [
        partial(frames.rewrite_text, "question_type"),
        partial(frames.sample_frame_pair, "question_type", same=False),
    ],
    "swap": [
        partial(frames.rewrite_text, "swap"),
        partial(frames.reorder_frame_arguments, "direction", swap=True),
    ],
    "synonym": [
        partial(words.substitute_entries, "synonyms", _SYNONYM_SECTIONS, max_count=3),
        partial(words.substitute_entries, "synonyms", (*_SYNONYM_SECTIONS, "other"), max_count=3),
        partial(frames.rewrite_text, "frame"),
        words.respell_number,
        # Triple sampling weight: most lexicon entries occur only through this rule.
        *[partial(words.insert_entries, "synonyms", _SYNONYM_SECTIONS)] * 3,
        partial(words.insert_entries, "synonyms", ("time", "amount")),
        partial(words.insert_number, same=True),
        partial(frames.sample_frame_pair, "negation", same=True),
        partial(frames.sample_frame_pair, "question_type", same=True),
        partial(frames.sample_frame_pair, "time", same=True),
    ],
    "filler": [noise.add_filler, noise.add_hesitation],
    "typo": [noise.add_typo, noise.misspell_word],
    "reorder": [
        partial(frames.rewrite_text, "reorder"),
        partial(frames.rewrite_text, "move"),
        frames.move_phrase,
        partial(frames.reorder_frame_arguments, "direction", swap=False),
        partial(frames.reorder_frame_arguments, "symmetric", swap=True),
    ],
}

RULES = validate_rule_outputs(_RULES)
