"""`ssm score` and `ssm export`."""

from pathlib import Path
from typing import Annotated

import typer

from ssm_core.cli.common import JsonOption, ModelOption, print_json


def score_pair(
    first: str, second: str, model: ModelOption = "auto", as_json: JsonOption = False
) -> None:
    """Score one pair of sentences."""
    from ssm_core.locales.translator import Translator
    from ssm_core.matcher.matcher import Matcher
    from ssm_core.matcher.notes import format_threshold, list_score_notes

    matcher = Matcher.load(model)
    predictions = matcher.judge([first], [second]).raise_for_rejected_pairs()
    info, match = matcher.infos[predictions.languages[0]], bool(predictions.matches[0])
    value, point = float(predictions.scores[0]), info.operating_point
    needs_review = bool(point and point.is_in_review_band(value))
    if as_json:
        record: dict[str, object]
        record = {"model": info.name, "score": value, "threshold": info.threshold, "match": match}
        if point:
            record |= {"default_threshold": info.calibration.threshold, "review": needs_review}
        if not info.is_calibrated:
            record["calibrated"] = False
        print_json(record)
        return
    verdict = ("match" if match else "no match") + (", needs review" if needs_review else "")
    threshold = format_threshold(info.threshold)
    print(f"{verdict}: score {value:.3f}, threshold {threshold} ({info.name})")
    for note in list_score_notes(info, Translator("en")):
        print(note)


def export_model(
    model: Annotated[
        str, typer.Argument(help="A name from `ssm models`, or a checkpoint directory.")
    ],
    out: Annotated[Path, typer.Option(help="A new or empty directory.")],
) -> None:
    """Write a model as ONNX, with its vocabulary and calibration."""
    from ssm_core.matcher import export

    for path in export.export_model(model, out):
        print(f"Wrote {path}")
