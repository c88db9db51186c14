"""The statements that accompany a model's scores in every interface."""

from collections.abc import Iterable

from ssm_core.locales.translator import Translator
from ssm_core.matcher.protocol import ModelInfo
from ssm_core.matcher.registry import resolve_model


def format_threshold(threshold: float) -> str:
    """Format `threshold` with two decimals, or with up to six if it has more."""
    return f"{threshold:.2f}" if round(threshold, 2) == threshold else f"{threshold:.6g}"


def format_operating_point(info: ModelInfo, translate: Translator) -> str:
    """Describe the saved operating point of `info`, or return an empty string if it has none."""
    if (point := info.operating_point) is None:
        return ""
    sentences = [
        translate(
            "operating_point.saved",
            threshold=format_threshold(point.threshold),
            default=format_threshold(info.calibration.threshold),
        )
    ]
    if target := point.target:
        sentences.append(translate(f"operating_point.{target.metric}", **vars(target)))
    if point.review_band:
        low, high = map(format_threshold, point.review_band)
        sentences.append(translate("operating_point.review_band", low=low, high=high))
    if point.model_fingerprint not in ("", info.fingerprint):
        sentences.append(translate("operating_point.outdated"))
    return translate.join_sentences(sentences)


def format_corpus_warning(info: ModelInfo, corpus: str, translate: Translator) -> str:
    """Warn if `info` or a member may have been trained on `corpus`, or return an empty string."""
    if not any(corpus in model.corpora for model in info.pretrained_models):
        return ""
    return translate("added_models.corpus_warning", corpus=translate(f"card_corpora.{corpus}"))


def list_score_notes(info: ModelInfo, translate: Translator, dataset: str = "") -> list[str]:
    """List what a reader of the scores of `info` on `dataset`, such as `quora:test`, must know."""
    notes = [format_operating_point(info, translate)]
    if (point := info.operating_point) and point.target and point.target.dataset == dataset:
        notes[0] = translate.join_sentences([notes[0], translate("decision_rule.in_sample")])
    if not info.is_calibrated:
        key = "member_changed" if info.stack and info.stack.fit else "uncalibrated"
        notes.append(translate(f"added_models.{key}"))
    if ":" in dataset:
        notes.append(format_corpus_warning(info, dataset.partition(":")[0], translate))
    return list(filter(None, notes))


def list_prefixed_notes(
    infos: Iterable[ModelInfo], translate: Translator, dataset: str = ""
) -> list[str]:
    """Apply `list_score_notes` to each of `infos`, and prefix each note with the model's name."""
    notes = [
        translate("added_models.note", name=info.name, note=note)
        for info in infos
        for note in list_score_notes(info, translate, dataset)
    ]
    return list(dict.fromkeys(notes))


def list_model_notes(model: str, translate: Translator, dataset: str = "") -> list[str]:
    return list_prefixed_notes(resolve_model(model).values(), translate, dataset)


def _format_origin(info: ModelInfo, translate: Translator) -> str:
    """Describe the source and the fit of a Hugging Face model or of an ensemble's stack."""
    languages = translate.join_items([translate(f"languages.{code}") for code in info.languages])
    sentences = []
    if model := info.pretrained:
        source = f"{model.source}@{model.revision[:7]}" if model.revision else model.source
        values = {"source": source, "languages": languages, "max_tokens": model.max_tokens}
        sentences.append(translate(f"added_models.{model.kind}", **values))
        if model.fit:
            sentences.append(translate("added_models.calibrated", **vars(model.fit)))
        sentences += [format_corpus_warning(info, corpus, translate) for corpus in model.corpora]
    elif stack := info.stack:
        names = [member.name for member in info.members]
        terms = " + ".join(map("{:.3g} × {}".format, stack.weights, names, strict=True))
        sentences.append(translate("added_models.ensemble", terms=terms, languages=languages))
        if fit := stack.fit:
            items = map("{} {:.1%}".format, names, fit.member_aucs, strict=True)
            aucs = translate.join_items(list(items))
            sentences.append(translate("added_models.stacked", **vars(fit), members=aucs))
    return translate.join_sentences(sentences)


def list_origins(model: str, translate: Translator) -> list[str]:
    """Describe an added `model`: once, or for an ensemble once for each language."""
    origins = (_format_origin(info, translate) for info in resolve_model(model).values())
    return list(dict.fromkeys(filter(None, origins)))
