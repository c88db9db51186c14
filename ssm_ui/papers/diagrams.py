"""Each architecture as two towers with shared weights and a joint head, in HTML."""

from collections.abc import Collection
from html import escape
from pathlib import Path
from typing import NamedTuple

from ssm_core.charts.theme import get_model_colour
from ssm_core.locales.translator import Translator

STYLESHEET = Path(__file__).with_name("papers.css")
_ARROW = '<div class="arrow"></div>'


class Box(NamedTuple):
    key: str  # of the `diagram` messages
    shape: str = ""  # of the output: n is the number of characters or tokens, and m of words
    equations: str = ""  # their numbers in the paper


type Level = dict[str, list[Box]]  # parallel branches by name, each a sequence of boxes


class Diagram(NamedTuple):
    model: str  # determines the colour
    tower: list[Level]  # applied to each sentence
    head: list[Level]  # applied to the pair


DIAGRAMS = {
    "dff": Diagram(
        "dff-o-char",
        tower=[
            {"embedding": [Box("embedding", "n × 300")]},
            {
                "lstm": [Box("lstms", "2 × 300", "1, 2"), Box("add", "300", "5")],
                "dense": [Box("denses", "2 × 300", "3, 4"), Box("add", "300", "6")],
            },
            {"fused": [Box("concatenate", "600", "7")]},
        ],
        head=[
            {
                "difference": [Box("difference", "600", "8")],
                "product": [Box("product", "600", "9")],
                "cosine": [Box("cosine", "600", "10")],
            },
            {"logit": [Box("classifier", "1,800 → 600 → 600 → 1"), Box("sigmoid")]},
        ],
    ),
    "mgfsn": Diagram(
        "mgfsn",
        tower=[
            {
                unit: [
                    Box(unit, f"{length} × 300"),
                    Box("attention", f"{length} × 300", "3, 4"),
                    Box("convolutions", "128", "5–8"),
                ]
                for unit, length in (("char", "n"), ("word", "m"))
            },
            {"fused": [Box("concatenate", "256")]},
        ],
        head=[
            {
                "interaction": [Box("features", "512", "9–11"), Box("two_dense", "256 → 512")],
                "own": [Box("own", "2 × 256"), Box("concatenate", "512")],
            },
            {"logit": [Box("output", "512 → 1"), Box("sigmoid")]},
        ],
    ),
    "align": Diagram(
        "align-zh",
        tower=[{"embedding": [Box("embedding"), Box("projection")]}],
        head=[
            {
                "alignment": [*map(Box, ["overlap", "blocks", "pooling", "align_classifier"])],
                "cosine": [Box("sentence_vectors"), Box("vector_cosine")],
            },
            {"logit": [Box("blend", "75% + 25%"), Box("sigmoid")]},
        ],
    ),
}


def _render_box(box: Box, translate: Translator) -> str:
    equations = box.equations and translate("diagram.equations", numbers=box.equations)
    details = " ".join(f"<small>{text}</small>" for text in (box.shape, equations) if text)
    return f'<div class="box"><b>{escape(translate(f"diagram.{box.key}"))}</b>{details}</div>'


def _render_arrows(count: int) -> str:
    return f'<div class="arrows">{count * _ARROW}</div>'


def _render_levels(levels: list[Level], disabled: Collection[str], translate: Translator) -> str:
    """Render `levels` below one input box, with an arrow for each branch that starts or ends."""
    html, previous_count = "", 1
    for level in levels:
        branches = "".join(
            f'<div class="branch {"disabled" if name in disabled else ""}">'
            f"{_ARROW.join(_render_box(box, translate) for box in boxes)}</div>"
            for name, boxes in level.items()
        )
        html += _render_arrows(max(len(level), previous_count))
        html += f'<div class="level">{branches}</div>'
        previous_count = len(level)
    return html


def render_diagram(
    architecture: str, translate: Translator, disabled_branches: Collection[str] = ()
) -> str:
    """Render `DIAGRAMS[architecture]`, with `disabled_branches` dimmed in both towers."""
    model, tower, head = DIAGRAMS[architecture]
    tower_body = _render_levels(tower, disabled_branches, translate)
    towers = "".join(
        f'<div class="tower">{_render_box(Box(sentence), translate)}{tower_body}</div>'
        for sentence in ("first", "second")
    )
    return (
        f'<div class="diagram" style="--accent: {get_model_colour(model)}">'
        f'<div class="shared-title">{translate("diagram.shared")}</div><div class="shared"></div>'
        f'<div class="towers">{towers}</div>{_render_arrows(2)}'
        f'<div class="head">{_render_box(Box("pair"), translate)}'
        f"{_render_levels(head, (), translate)}</div></div>"
    )
