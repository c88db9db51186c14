"""Sentences as HTML with the user's text escaped."""

from html import escape

from ssm_core.analysis.differences import MarkedSpans, marked_spans
from ssm_core.matcher.explanation import Explanation, Segment
from ssm_core.matcher.protocol import Tokenisation

_TEXT_STYLE = "white-space: pre-wrap; overflow-wrap: anywhere"
_MARK_STYLE = "background: rgba(230,159,0,0.35); color: inherit; padding: 0; border-radius: 2px"
_TOKEN_STYLE = "display: inline-block; white-space: pre-wrap; margin: 1px; padding: 0 4px; "
_TOKEN_STYLE += "border-radius: 4px; overflow-wrap: anywhere"
_VALUE_STYLE = "display: block; font-size: 0.7rem; line-height: 1.2"
_BLUE, _ORANGE = "0,114,178", "213,94,0"
_MIN_DELTA_SCALE = 1.0  # log-odds; smaller effects never get the full opacity


def _render_spans(spans: MarkedSpans) -> str:
    body = "".join(
        f'<mark style="{_MARK_STYLE}">{escape(text)}</mark>' if differs else escape(text)
        for text, differs in spans
    )
    return f'<span class="sentence" style="{_TEXT_STYLE}">{body}</span>'


def render_text(text: str) -> str:
    return _render_spans([(text, False)])


def render_differences(first: str, second: str) -> tuple[str, str]:
    """Render `first` and `second` as typed, with their differences highlighted."""
    first_spans, second_spans = marked_spans(first, second)
    return _render_spans(first_spans), _render_spans(second_spans)


def _render_token(text: str, is_unknown: bool) -> str:
    border = f"2px dashed rgb({_ORANGE})" if is_unknown else "1px solid #8a8f9866"
    return f'<span class="token" style="{_TOKEN_STYLE}; border: {border}">{escape(text)}</span>'


def render_word_importance(explanation: Explanation) -> tuple[list[str], list[str]]:
    """Render each word of `explanation`: blue if it raises the score, orange if it lowers it."""
    max_delta = max(_MIN_DELTA_SCALE, *(abs(side).max() for side in explanation.word_importance))

    def render_word(word: Segment, delta: float) -> str:
        colour = _BLUE if delta > 0 else _ORANGE
        style = f"{_TOKEN_STYLE}; background: rgba({colour},{0.5 * abs(delta) / max_delta:.2f})"
        value = f'<small style="{_VALUE_STYLE}">{delta:+z.1f}</small>'
        return f'<span class="word" style="{style}"><span>{escape(word.text)}</span>{value}</span>'

    first, second = (
        [*map(render_word, words, deltas, strict=True)]
        for words, deltas in zip(explanation.words, explanation.word_importance, strict=True)
    )
    return first, second


def render_tokens(tokenisation: Tokenisation) -> str:
    """Render each token of `tokenisation` in a box, which is dashed for an unknown token."""
    return "".join(map(_render_token, *tokenisation, strict=True))


def render_pair_rows(rows: dict[str, tuple[str, str]]) -> str:
    """Render `rows`, which maps a heading to the HTML of both sentences, as rows that wrap."""
    row_style = "display: flex; flex-wrap: wrap; gap: 0.2rem 1.2rem; align-items: baseline"
    heading_style = "width: 12rem; font-size: 0.85rem; opacity: 0.7"
    cell_style = "flex: 1 1 16rem; min-width: 0"
    cells = "".join(
        f'<div style="{row_style}"><div style="{heading_style}">{escape(heading)}</div>'
        f'<div style="{cell_style}">{first}</div><div style="{cell_style}">{second}</div></div>'
        for heading, (first, second) in rows.items()
    )
    return f'<div style="display: grid; gap: 0.6rem; font-size: 1.1rem">{cells}</div>'
