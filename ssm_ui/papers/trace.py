"""The values of a trace as HTML. Arrays are PNG images, which draw much faster than charts."""

import base64
from dataclasses import dataclass
from html import escape
from io import BytesIO

import numpy as np
from PIL import Image, ImageColor

from ssm_core.arrays import FloatArray
from ssm_core.charts.theme import GREY, get_model_colour
from ssm_core.locales.translator import Translator
from ssm_core.matcher.calibration import compute_probabilities
from ssm_core.matcher.explanation import Explanation
from ssm_core.matcher.protocol import Heatmap
from ssm_core.matcher.trace import Trace
from ssm_core.text.alignment import split_graphemes
from ssm_ui.components.sentences import render_tokens
from ssm_ui.papers.stages import Stage

_SIDES = "AB"
_MAX_LABELS = 20  # per axis of an attention map; more would overlap
_MAX_LABEL_LENGTH = 5
_ATTENTION_DECADES = 4  # the range of the log scale, in powers of ten


def _render_figure(title: str, detail: str, body: str, is_pairwise: bool = False) -> str:
    caption = f"<figcaption><b>{escape(title)}</b><span>{escape(detail)}</span></figcaption>"
    return f'<figure class="{"pairwise" if is_pairwise else ""}">{caption}{body}</figure>'


def _render_label(token: str) -> str:
    graphemes = split_graphemes(token)
    if len(graphemes) > _MAX_LABEL_LENGTH:
        token = "".join(graphemes[: _MAX_LABEL_LENGTH - 1]) + "…"
    return f"<span>{escape(token)}</span>"


@dataclass(frozen=True)
class TraceRenderer:
    explanation: Explanation
    trace: Trace  # of the one pair of `explanation`
    translate: Translator

    def render_stage(self, stage: Stage) -> str:
        match stage.key:
            case "logit":
                return self.render_result()
            case "tokens":
                figures = [*map(self._render_embeddings, self.trace.embeddings)]
            case "attention":
                heatmaps = [h for h in self.explanation.heatmaps if h.kind == "self-attention"]
                figures = [*map(self._render_attention, heatmaps)]
            case _:
                names = [name for name in stage.vectors if name in self.trace.stages]
                figures = [*map(self._render_vectors, names)]
        return f'<div class="trace">{"".join(figures)}</div>'

    def render_result(self) -> str:
        logits, info = self.trace.logits, self.explanation.info
        values = {
            "logit": f"{logits[0]:+.3f}",
            "score": f"{compute_probabilities(logits, info.calibration)[0]:.1%}",
            "threshold": f"{info.threshold:.0%}",
        }
        body = "".join(
            f'<span>{self.translate(f"trace.{key}")}<b class="{key}">{value}</b></span>'
            for key, value in values.items()
        )
        return f'<div class="trace-result">{body}</div>'

    def _render_image(self, values: FloatArray, scale: float, css_class: str = "") -> str:
        """Draw a pixel for each of 2-D `values`, which is opaque at a magnitude of `scale`."""
        model_colour = get_model_colour(self.explanation.model)
        colours = np.array([*map(ImageColor.getrgb, (GREY, model_colour))])
        alpha = 255 * np.minimum(abs(values) / (scale or 1), 1)
        pixels = np.dstack([colours[(values > 0).astype(int)], alpha]).astype(np.uint8)
        Image.fromarray(pixels).save(buffer := BytesIO(), "PNG", compress_level=1)
        data = base64.b64encode(buffer.getvalue()).decode()
        return f'<img class="{css_class}" alt="" src="data:image/png;base64,{data}">'

    def _format_title(self, name: str, side: int) -> str:
        return f"{_SIDES[side]} · {self.translate(f'trace.{name}')}"

    def _render_embeddings(self, unit: str) -> str:
        matrices, tokenisations = self.trace.embeddings[unit], self.explanation.tokenisations[unit]
        scale = float(np.quantile(abs(np.concatenate(matrices)), 0.98))
        return "".join(
            _render_figure(
                self._format_title(unit, side),
                " × ".join(map(str, matrix.shape)),
                f'<div class="tokens">{render_tokens(tokens)}</div>'
                + self._render_image(matrix, scale, "matrix"),
            )
            for side, (matrix, tokens) in enumerate(zip(matrices, tokenisations, strict=True))
        )

    def _render_attention(self, heatmap: Heatmap) -> str:
        levels = 1 + np.log10(heatmap.weights.clip(10.0**-_ATTENTION_DECADES)) / _ATTENTION_DECADES
        body = self._render_image(levels, 1)
        if len(heatmap.rows) <= _MAX_LABELS:
            labels = "".join(map(_render_label, heatmap.rows))
            axes = (f'<div class="labels {axis}">{labels}</div>' for axis in ("columns", "rows"))
            body = "".join(axes) + body
        return _render_figure(
            self._format_title(heatmap.unit, heatmap.sides[0]),
            self.translate("trace.diagonal", share=heatmap.weights.diagonal().mean()),
            f'<div class="attention">{body}</div>',
        )

    def _render_vectors(self, name: str) -> str:
        vectors = self.trace.stages[name]
        scale, is_pairwise = float(np.quantile(abs(vectors), 0.98)), len(vectors) == 1
        return "".join(
            _render_figure(
                self.translate(f"trace.{name}") if is_pairwise else self._format_title(name, side),
                self.translate("trace.vector", size=len(vector), norm=np.linalg.norm(vector)),
                self._render_image(vector[None], scale),
                is_pairwise,
            )
            for side, vector in enumerate(vectors)
        )
