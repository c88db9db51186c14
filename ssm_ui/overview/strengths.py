"""Each default model's best and worst kinds of the challenge set, with an example of each."""

import math
from functools import partial
from html import escape

import streamlit as st

from ssm_core.analysis.headlines import MIN_STRENGTH_ACCURACY, KindExample, KindResult, rank_kinds
from ssm_core.evaluation.results import RecordedResult
from ssm_core.locales.translator import Message, Translator
from ssm_core.matcher.registry import get_model_title
from ssm_ui.cache.shared import cache_by_results
from ssm_ui.components.language import get_language, translate
from ssm_ui.components.sentences import render_differences
from ssm_ui.components.widgets import show_tabs

_CARD = """<div class="card kind"><div class="spread"><b>{title}</b><span>{count}</span></div>
<div lang="{language}">{sentences}</div><div class="spread verdict">{verdict}</div></div>"""


def _render_prediction(example: KindExample, translate: Translator) -> str:
    if math.isnan(example.score):
        return f"<b>{translate('overview_kinds.refused')}</b>"
    truth = "true" if example.prediction == example.label else "false"
    verdict = translate(
        f"overview_kinds.{truth}_{'positive' if example.prediction else 'negative'}"
    )
    score = translate("overview_kinds.score", score=example.score, threshold=example.threshold)
    return f"<b>{verdict}</b><small>{score}</small>"


def _render_card(kind: KindResult, language: str, translate: Translator) -> str:
    example = kind.example
    glosses = example.glosses if translate.language == "en" else ("", "")
    sentences = zip(render_differences(*example.sentences), glosses, strict=True)
    return _CARD.format(
        title=escape(translate(f"kind_descriptions.{kind.kind}")),
        count=translate("overview_kinds.count", correct=kind.correct_count, count=kind.pair_count),
        language=language,
        sentences="".join(
            f"<p>{body}<small>{escape(gloss)}</small></p>" for body, gloss in sentences
        ),
        verdict=_render_prediction(example, translate),
    )


@cache_by_results
def _show_language(result: RecordedResult, locale: str) -> None:
    translate = Translator(locale)
    if (ranking := rank_kinds(result)) is None:
        st.info(translate("overview_kinds.outdated"))
        return
    is_correct = result.get_split_scores("challenge").is_correct
    model = get_model_title(result.entry.name, locale)
    total = translate(
        "overview_kinds.total", model=model, correct=is_correct.sum(), count=len(is_correct)
    )
    st.text(translate.join_sentences([translate("challenge.caveat"), total]))
    for key, kinds in ranking._asdict().items():
        st.subheader(translate(f"overview_kinds.{key}"), anchor=False)
        if kinds:
            cards = (_render_card(kind, result.entry.config.language, translate) for kind in kinds)
            st.html(f'<div class="kinds">{"".join(cards)}</div>')
        else:
            st.text(translate(f"overview_kinds.no_{key}", accuracy=MIN_STRENGTH_ACCURACY))


@st.fragment
def show_strengths(best_models: dict[str, RecordedResult]) -> None:
    st.header(translate("overview_kinds.title"), anchor=False)
    show_tabs(
        {
            Message(f"languages.{code}"): partial(_show_language, result, get_language())
            for code, result in best_models.items()
        },
        "kinds",
    )
