"""User-facing text, from `wording/LANGUAGE.toml` and each `wording/TOPIC.LANGUAGE.toml`."""

import math
import re
import string
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any, Self

LANGUAGES = "en", "zh"


def _read_source(language: str) -> str:
    paths = sorted((Path(__file__).parent / "wording").glob(f"*{language}.toml"))
    return "".join(f"\n{path.read_text('utf-8')}" for path in paths)


@cache
def _index_table_sources(language: str) -> dict[str, str]:
    parts = re.split(r"\n\[(\w+)\]", _read_source(language))
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def _parse_toml(source: str) -> dict[str, Any]:
    import tomllib  # slow to import, and a command may need no message

    return tomllib.loads(source)


@cache
def read_message_table(language: str, table: str) -> dict[str, str]:
    """Parse only `table`, because parsing all of `language` would slow each command's start."""
    return _parse_toml(_index_table_sources(language).get(table, ""))


def read_messages(language: str) -> dict[str, str]:
    """Read all messages of `language`, keyed by `table.key`."""
    tables = _parse_toml(_read_source(language))
    return {f"{name}.{key}": message for name in tables for key, message in tables[name].items()}


def format_count_per_hundred(fraction: float) -> str:
    """Format `fraction` as a count in 100, with a decimal if it would round to 0 or 100."""
    if 0.995 <= fraction < 1:
        return f"{math.floor(1000 * fraction) / 10}"
    return (
        f"{math.ceil(1000 * fraction) / 10}" if 0 < fraction <= 0.005 else f"{100 * fraction:.0f}"
    )


class Message(str):
    """The English text of the message `key`, which `Translator.localise` can translate later.

    Use it where the reader's language is not known yet: in errors, constants and cached results.
    String operations return plain English, so nest messages through `values` instead.
    """

    key: str
    values: dict[str, object]

    def __new__(cls, key: str, /, **values: object) -> Self:
        # An exception would keep its traceback alive, and may not be picklable.
        values = {name: str(v) if isinstance(v, Exception) else v for name, v in values.items()}
        message = super().__new__(cls, Translator("en")(key, **values))
        message.key, message.values = key, values
        return message

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        return (self.key,), self.values


class TranslatedText(str):
    """Like `Message`, for text that is composed of several messages or was stored as JSON."""

    translations: dict[str, str]  # by language

    def __new__(cls, translations: dict[str, str]) -> Self:
        text = super().__new__(cls, translations["en"])
        text.translations = translations
        return text

    def __getnewargs__(self) -> tuple[Any]:
        return (self.translations,)


class Translator:
    def __init__(self, language: str) -> None:
        self.language = language

    def __call__(self, key: str, /, **values: object) -> str:
        """Format the message `key`. Any `Message` or exception in `values` is translated too."""
        for name, value in values.items():
            if isinstance(value, Message | TranslatedText | Exception):
                values[name] = self.localise(value)
        table, _, name = key.partition(".")
        if (template := read_message_table(self.language, table).get(name)) is None:
            raise KeyError(key)
        return template.format(**values)

    def localise(self, text: object) -> str:
        """Translate a `Message`, `TranslatedText` or `InputError`. Other `text` is unchanged."""
        if isinstance(text, Exception):
            text = str(text)
        if isinstance(text, TranslatedText):
            return text.translations[self.language]
        return self(text.key, **text.values) if isinstance(text, Message) else str(text)

    def get_term(self, table: str, key: str, default: str) -> str:
        """Return the message `table.key`, or `default` for a term that is defined in English."""
        return read_message_table(self.language, table).get(key, default)

    def join_items(self, items: Iterable[str]) -> str:
        return self("common.comma").join(map(self.localise, items))

    def join_sentences(self, sentences: Iterable[str]) -> str:
        return self("common.space").join(map(self.localise, sentences))


def compose_text(format_text: Callable[[Translator], str]) -> TranslatedText:
    """Call `format_text` with the translator of each language."""
    return TranslatedText({language: format_text(Translator(language)) for language in LANGUAGES})


def restore_message(text: str, *tables: str) -> str:
    """Return the `Message` of `tables` whose English is `text`, or else `text`.

    A table cell or a stored file keeps only the English. Placeholders must hold text or counts.
    """
    for table in tables:
        for key, template in read_message_table("en", table).items():
            parts = list(string.Formatter().parse(template))
            pattern = "".join(
                re.escape(literal) + ("([0-9,]+)" if spec else "(.+)" if name else "")
                for literal, name, spec, _ in parts
            )
            if match := re.fullmatch(pattern, text):
                fields = [(name, spec) for _, name, spec, _ in parts if name]
                values = {
                    name: int(value.replace(",", "")) if spec else restore_message(value, *tables)
                    for (name, spec), value in zip(fields, match.groups(), strict=True)
                }
                return Message(f"{table}.{key}", **values)
    return text
