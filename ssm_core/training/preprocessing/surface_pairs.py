"""Generated pairs about surface form: emoji, notation, short messages, dialect and pinyin."""

import re

from ssm_core.text.normalise import normalise_texts
from ssm_core.text.rules import chinese_lexicon, emoji, english_lexicon, notation, short_forms
from ssm_core.text.rules.chinese_numbers import format_chinese_numeral
from ssm_core.text.rules.chinese_typos import spell_in_pinyin
from ssm_core.text.rules.edits import perturb_digits
from ssm_core.text.rules.english_words import format_english_numeral
from ssm_core.text.tokenise import tokenise_chinese
from ssm_core.training.preprocessing.augmentation import LabelledPair, PairGenerator

_NOTATION_RULE_WEIGHTS = {
    notation.vary_operator: 3,
    notation.vary_sign: 3,
    notation.vary_product: 3,
    notation.vary_date: 2,
    notation.vary_term: 1,
    notation.vary_identifier: 4,
}
_REGION_WEIGHTS = {"cantonese": 3, "taiwan": 3, "polite": 1}
_TWO_HAN_CHARACTERS = re.compile(r"[一-鿿]{2}")


class SurfacePairGenerator:
    """Samples labelled pairs with the language, random state and sentences of `generator`."""

    def __init__(self, generator: PairGenerator) -> None:
        self.generator, self.language, self.rng = generator, generator.language, generator.rng

    def generate_pairs(self, count: int) -> list[LabelledPair]:
        """Return up to `count` normalised pairs, none of which has a reserved sentence."""
        sampler_weights = {
            self._decorate_pair: 32,
            self._contrast_emoji: 8,
            self._vary_notation: 40,
            self._add_identifiers: 10,
            self._sample_short_pair: 18,
            self._regionalise_pair: 20 if self.language == "zh" else 0,
            self._romanise_pair: 22 if self.language == "zh" else 0,
        }
        pairs = [self._choose_key(sampler_weights)() for _ in range(count)]
        first = normalise_texts([text for text, _, _ in pairs])
        second = normalise_texts([text for _, text, _ in pairs])
        normalised = zip(first, second, (label for _, _, label in pairs), strict=True)
        return [pair for pair in normalised if self.generator.is_usable(pair)]

    def _choose_key[KeyT](self, weights: dict[KeyT, int]) -> KeyT:
        return self.rng.choices([*weights], [*weights.values()])[0]

    def _sample_sentence(self) -> str:
        if self.rng.random() < 0.3:
            return self._sample_short_pair()[0]
        return self.rng.choice(self.generator.sample_paraphrases())

    def _sample_base_pair(self) -> LabelledPair:
        """Return a pair of either label, so that an edit applied to it predicts neither."""
        draw = self.rng.random()
        if draw < 0.45:
            return (text := self._sample_sentence()), text, 1
        if draw < 0.65:
            return self._sample_short_pair()
        return (self.generator.generate_pairs(1) or [self._vary_notation()])[0]

    def _decorate_pair(self) -> LabelledPair:
        first, second, label = self._sample_base_pair()
        decorated = emoji.add_decoration(second, self.rng)[1]
        if self.rng.random() < 0.15:  # both sides, with one decoration or two different ones
            options = [decorated.replace(second, first), emoji.add_decoration(first, self.rng)[1]]
            first = self.rng.choice(options)
        return first, decorated, label

    def _contrast_emoji(self) -> LabelledPair:
        rule = self._choose_key({emoji.append_opposite_emoji: 2, emoji.insert_object_emoji: 1})
        return *rule(self._sample_sentence().rstrip("?.!。"), self.rng), 0

    def _vary_notation(self) -> LabelledPair:
        same = self.rng.random() < 0.45
        return *self._choose_key(_NOTATION_RULE_WEIGHTS)(self.language, same, self.rng), int(same)

    def _add_identifiers(self) -> LabelledPair:
        """Add an identifier to both sides of a pair. Different identifiers never match."""
        first, second, label = self._sample_base_pair()
        same = self.rng.random() < 0.55
        identifiers = notation.sample_identifiers(same, self.rng)
        template = self.rng.choice(["{0} {1}", "{1} {0}", "{1}: {0}", "{0}({1})"])
        first, second = map(template.format, (first, second), identifiers, strict=True)
        return first, second, label if same else 0

    def _sample_short_pair(self) -> LabelledPair:
        """Return two short replies, two numbers or two entries of a lexicon."""
        rng, is_chinese = self.rng, self.language == "zh"
        same, draw = rng.random() < 0.5, rng.random()
        if draw < 0.4:
            return *short_forms.sample_replies(self.language, same, rng), int(same)
        if draw < 0.5:
            number = rng.randint(1, rng.choice([10, 99])) * rng.choice([1, 1, 10, 100])
            other = number if same else int(perturb_digits(str(number), rng))
            numeral = format_chinese_numeral(other) if is_chinese else format_english_numeral(other)
            return str(number), rng.choice([numeral, numeral, str(other)]), int(number == other)
        name = "synonyms" if same else rng.choice(["antonyms", "siblings"])
        if is_chinese:
            return *chinese_lexicon.sample_wordings(name, same, rng), int(same)
        sections = english_lexicon.read_sections(name)
        section = self._choose_key({heading: len(lines) for heading, lines in sections.items()})
        first, second = rng.sample(rng.choice(english_lexicon.read_groups(name, section)), 2)
        return first, second, int(same)

    def _regionalise_pair(self) -> LabelledPair:
        region = self._choose_key(_REGION_WEIGHTS)
        while True:
            first, second, label = self._sample_base_pair()
            regional = short_forms.use_regional_forms(region, second, self.rng)
            if regional != second:
                if self.rng.random() < 0.35:
                    first = short_forms.use_regional_forms(region, first, self.rng)
                return first, regional, label

    def _romanise_pair(self) -> LabelledPair:
        """Replace a word with its own pinyin, which keeps the label, or with another word's."""
        while True:
            first, second, label = self._sample_base_pair()
            words, other_words = (
                [*filter(_TWO_HAN_CHARACTERS.fullmatch, tokenise_chinese(text))]
                for text in (second, self._sample_sentence())
            )
            if words and other_words:
                break
        word = self.rng.choice(words)
        pinyin = spell_in_pinyin(word)
        if self.rng.random() < 0.4:
            pinyin = spell_in_pinyin(self.rng.choice(other_words))
            first, label = second, int(pinyin == spell_in_pinyin(word))
        return first, second.replace(word, pinyin, 1), label
