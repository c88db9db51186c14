"""Each model's prediction for one pair, side by side."""

import html
import math
from typing import NamedTuple

import streamlit as st

from ssm_core.charts.theme import MATCH_COLOUR, NO_MATCH_COLOUR, UNSURE_COLOUR, get_model_colour
from ssm_core.evaluation.reliability import UnsureBand, find_disagreement_record, find_unsure_band
from ssm_core.locales.descriptions import describe_model
from ssm_core.locales.names import is_robust
from ssm_core.locales.translator import Translator
from ssm_core.matcher.explanation import Explanation
from ssm_core.matcher.notes import format_operating_point
from ssm_core.matcher.protocol import ModelInfo
from ssm_core.report.findings import format_model_title
from ssm_ui.components.language import get_model_title, get_translator

_CARD = """
<div class="prediction" data-model="{name}" data-state="{state}" style="border-radius: 8px;
     border: 1px solid #8a8f9855; border-top: 4px solid {model_colour}; padding: 8px 14px 10px;
     display: grid; grid-row: span 4; grid-template-rows: subgrid; gap: 0">
  <div style="overflow-wrap: anywhere"><b style="font-weight: 600">{title}</b>
    <div style="font-size: 0.8rem; opacity: 0.75">{description}</div></div>
  <div style="display: flex; flex-wrap: wrap; justify-content: space-between; gap: 0 0.5rem;
       font-size: 1.5rem; font-weight: 600">
    <span style="color: {text_colour}">{label}</span><span class="score">{score:.1%}</span>
  </div>
  <div style="position: relative; height: 8px; margin: 6px 0; background: #8a8f9833">
    <div style="width: {score:.1%}; height: 100%; background: {colour}"></div>{band}
    <div style="position: absolute; left: {threshold:.1%}; top: -4px; width: 2px; height: 16px;
         background: currentColor"></div>
  </div>
  <div style="font-size: 0.8rem; opacity: 0.75">{note}</div>
</div>
"""
_BAND = """<div style="position: absolute; left: {low:.1%}; width: {width:.1%}; top: -4px;
height: 16px; border: 1px solid {colour}; border-radius: 3px"></div>"""
_SCORE = """
<div style="width: 11rem; font-size: 0.75rem">
  <div style="opacity: 0.75">{title}</div>
  <b style="font-size: 1rem; color: {colour}">{score}</b> {note}
</div>
"""
_FOOTNOTE = '<div style="font-size: 0.8rem; opacity: 0.75; margin-top: 4px">{}</div>'
_DISAGREEMENT = '<div class="disagreement" style="font-size: 0.9rem; margin-top: 8px">{}</div>'
_GRID = "display: grid; gap: 1rem; grid-template-columns: repeat(auto-fit, minmax(16rem, 1fr))"
_STATE_COLOURS = {"match": MATCH_COLOUR, "unsure": UNSURE_COLOUR, "no_match": NO_MATCH_COLOUR}
_STATE_SYMBOLS = {"match": "✓", "unsure": "?", "no_match": "✕"}


class Prediction(NamedTuple):
    model: str
    score: float  # NaN for a refused pair
    threshold: float
    band: UnsureBand | None = None

    @property
    def state(self) -> str:
        if self.band and self.band.contains_score(self.score):
            return "unsure"
        return "match" if self.score >= self.threshold else "no_match"


def make_prediction(info: ModelInfo, score: float) -> Prediction:
    return Prediction(info.name, score, info.threshold, find_unsure_band(info))


def _get_text_colour(state: str) -> str:
    """Blend the colour of `state` with that of the page's text, for contrast in either theme."""
    return f"color-mix(in oklab, {_STATE_COLOURS[state]} 80%, currentColor)"


def _format_percentage(threshold: float) -> str:
    return f"{100 * threshold:.6g}%"


def _render_card_note(
    explanation: Explanation, band: UnsureBand | None, is_unsure: bool, translate: Translator
) -> str:
    info = explanation.info
    subject = "probability" if info.is_calibrated else "uncalibrated"
    subject = translate(f"cards.{'identical' if explanation.is_identical else subject}")
    if saved_note := html.escape(format_operating_point(info, translate), quote=False):
        sentences = [subject + translate("common.full_stop"), saved_note]
    else:
        threshold = _format_percentage(info.threshold)
        sentences = [translate("cards.threshold", subject=subject, threshold=threshold)]
    if band and is_unsure and band.accuracy is None:
        sentences.append(f"<b>{translate('cards.needs_review')}</b>")
    elif band:
        sentences.append(
            translate("cards.in_band" if is_unsure else "cards.band", **band._asdict())
        )
    return translate.join_sentences(sentences)


def _render_score(prediction: Prediction) -> str:
    title, translate = html.escape(get_model_title(prediction.model)), get_translator()
    if math.isnan(prediction.score):
        return _SCORE.format(
            title=title, colour="inherit", score=translate("cards.refused"), note=""
        )
    return _SCORE.format(
        title=title,
        colour=_get_text_colour(prediction.state),
        score=f"{_STATE_SYMBOLS[prediction.state]} {prediction.score:.1%}",
        note=translate(
            "cards.compact_threshold", threshold=_format_percentage(prediction.threshold)
        ),
    )


def render_scores(predictions: list[Prediction]) -> str:
    """Render `predictions` as compact cells for a flex row."""
    return "".join(map(_render_score, predictions))


def _render_card(explanation: Explanation, translate: Translator) -> str:
    prediction = make_prediction(explanation.info, explanation.score)
    title, band, state = get_model_title(explanation.model), prediction.band, prediction.state
    return _CARD.format(
        name=html.escape(explanation.model),
        state=state,
        title=html.escape(title),
        description=html.escape(describe_model(explanation.model, translate)),
        model_colour=get_model_colour(explanation.model),
        colour=_STATE_COLOURS[state],
        text_colour=_get_text_colour(state),
        label=translate(f"cards.{state}"),
        score=explanation.score,
        threshold=explanation.threshold,
        band=_BAND.format(low=band.low, width=band.high - band.low, colour=UNSURE_COLOUR)
        if band
        else "",
        note=_render_card_note(explanation, band, state == "unsure", translate),
    )


def _join_model_titles(names: list[str], translate: Translator) -> str:
    *titles, last = (format_model_title(name, translate) for name in names)
    if not titles:
        return last
    return translate("disagreement.conjunction", items=translate.join_items(titles), last=last)


def _render_disagreement(explanations: list[Explanation], translate: Translator) -> str:
    """Say which models are more often right on dev when they disagree as `explanations` do."""
    if not (record := find_disagreement_record([(each.info, each.match) for each in explanations])):
        return ""
    count = record.match_count + record.no_match_count
    correct_count, key, models = max(
        (record.match_count, "match", record.match_models),
        (record.no_match_count, "no_match", record.no_match_models),
    )
    sentence = translate(
        f"disagreement.{key if record.is_significant else 'inconclusive'}",
        count=count,
        share=correct_count / max(count, 1),
        models=_join_model_titles(models, translate),
    )
    return _DISAGREEMENT.format(html.escape(sentence))


def show_predictions(explanations: list[Explanation]) -> None:
    translate = get_translator()
    cards = "".join(_render_card(explanation, translate) for explanation in explanations)
    body = f'<div style="{_GRID}">{cards}</div>{_render_disagreement(explanations, translate)}'
    if any(is_robust(explanation.model) for explanation in explanations):
        body += _FOOTNOTE.format(html.escape(translate("model_descriptions.robust_note")))
    st.html(body)
