"""Adding, calibrating, stacking and removing the user's pretrained models and ensembles."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace as replace_fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from ssm_core.access import check_writable
from ssm_core.errors import InputError
from ssm_core.evaluation.leakage import find_seen_pairs
from ssm_core.evaluation.model_fitting import (
    check_label_counts,
    fit_scaled_calibration,
    fit_stack,
    has_enough_labels,
    select_fitting_pairs,
)
from ssm_core.locales.translator import Message
from ssm_core.matcher import registry
from ssm_core.matcher.matcher import Matcher
from ssm_core.matcher.protocol import ModelInfo
from ssm_core.matcher.scorers import pretrained as pretrained_scorer
from ssm_core.matcher.scorers.ensemble import get_logit_fingerprints
from ssm_core.matcher.suggestions import MULTILINGUAL_MINILM, SUGGESTED_MODELS
from ssm_core.paths import validate_name
from ssm_core.progress import ProgressCallback, ignore_progress, scale_progress
from ssm_core.storage import pretrained_files, registrations
from ssm_core.storage.config import USER_DATA_CORPUS, Calibration
from ssm_core.storage.operating_points import delete_operating_point
from ssm_core.storage.registrations import (
    Ensemble,
    FitSummary,
    PretrainedModel,
    Registration,
    RegistrationEntry,
    Stack,
)
from ssm_core.storage.seen_pairs import SeenPairs, hash_pairs
from ssm_core.text.language import LANGUAGE_NAMES

READY_MADE_ENSEMBLE = "minilm-align"
_READY_MADE_WEIGHTS = (1.0, 5.0)  # of Align's logit and of MiniLM's cosine
_NEUTRAL_COSINE = 0.75  # scores 0.5 until a model is calibrated
_DEFAULT_CALIBRATIONS = {
    "embedding": Calibration(10.0, -10.0 * _NEUTRAL_COSINE),
    "cross-encoder": Calibration(),
}
_SAMPLE_SENTENCES = {"zh": "请问怎么修改登录密码", "en": "how do i change my password"}


def list_registrations() -> list[RegistrationEntry]:
    """Return the readable registrations. `registry.list_models` reports the others."""
    entries = []
    for name in registrations.list_registered_names():
        with suppress(InputError):
            entries.append(registrations.read_registration(name))
    return entries


def _validate_new_name(name: str, replace: bool) -> str:
    check_writable()
    name = validate_name(name).lower()
    if name in registrations.list_registered_names():
        if not replace:
            raise InputError(Message("evaluation_errors.model_exists", name=name))
    elif registry.is_reserved_name(name) or name in map(str.lower, registry.list_models()[0]):
        raise InputError(Message("evaluation_errors.name_taken", name=name))
    return name


def _validate_registered_name(name: str) -> str:
    check_writable()
    if name.lower() in registrations.list_registered_names():
        return name.lower()
    checkpoint = next(iter(registry.resolve_model(name).values())).checkpoint
    if checkpoint and not checkpoint.is_shipped:
        raise InputError(
            Message("evaluation_errors.is_checkpoint", name=name, directory=checkpoint.directory)
        )
    raise InputError(Message("evaluation_errors.is_shipped", name=name))


def _check_not_member(name: str) -> None:
    for entry in list_registrations():
        if (ensemble := entry.registration.ensemble) and name in ensemble.members:
            raise InputError(Message("evaluation_errors.is_member", name=name, ensemble=entry.name))


def _save_registration(name: str, registration: Registration, seen: SeenPairs | None) -> None:
    """Save `registration`. A saved threshold is deleted if it was chosen for other scores."""
    is_unchanged = any(
        (entry.name, entry.registration) == (name, registration) for entry in list_registrations()
    )
    with registrations.write_registration(name, registration) as directory:
        if seen:
            seen.write_to(directory)
    if not is_unchanged:
        delete_operating_point(name)


def _hash_fitting_pairs(pairs: pd.DataFrame) -> SeenPairs:
    return SeenPairs(np.unique(hash_pairs(pairs.sentence1.tolist(), pairs.sentence2.tolist())))


def _detect_languages(card_languages: set[str], tokeniser: Any) -> tuple[str, ...]:
    """Return the card's languages or, if it states none, those that the vocabulary covers."""
    if card_languages and "multilingual" not in card_languages:
        return tuple(code for code in LANGUAGE_NAMES if code in card_languages)
    return tuple(
        code
        for code, sentence in _SAMPLE_SENTENCES.items()
        if tokeniser.unk_token_id not in tokeniser.encode(sentence)
    )


def _fetch_model(
    source: str | Path, languages: Sequence[str], prompt: str, progress: ProgressCallback
) -> PretrainedModel:
    pretrained_scorer.check_library_installed()
    if unknown := set(languages) - LANGUAGE_NAMES.keys():
        raise InputError(Message("evaluation_errors.unknown_language", language=unknown.pop()))
    if not (source := str(source).strip()):
        raise InputError(Message("evaluation_errors.empty_source"))
    with pretrained_files.translate_library_errors(
        Message("evaluation_errors.source_not_loaded", source=source)
    ):
        is_directory = Path(source).expanduser().is_dir()
    if is_directory:
        source, revision = str(Path(source).expanduser().resolve()), ""
    else:
        source = source.removeprefix("https://huggingface.co/").removesuffix("/")
        revision = pretrained_files.download_model(source, progress)
    with pretrained_files.translate_library_errors(
        Message("evaluation_errors.source_not_loaded", source=source)
    ):
        directory = pretrained_files.find_model_directory(source, revision)
        kind = pretrained_files.inspect_model(directory, source)
        digest = pretrained_files.compute_model_digest(directory)
        card = pretrained_files.read_model_card(directory)
        model = pretrained_scorer.load_transformer(directory, kind, digest).model
        languages = languages or _detect_languages(card.languages, model.tokenizer)
        max_tokens = int(model.max_seq_length)
    if not languages:
        raise InputError(Message("evaluation_errors.unsupported_languages", source=source))
    suggestion = SUGGESTED_MODELS.get(source)
    return PretrainedModel(
        source,
        revision,
        digest,
        kind,
        tuple(code for code in LANGUAGE_NAMES if code in languages),
        max_tokens,
        prompt,
        tuple(sorted(card.corpora.union(suggestion.corpora if suggestion else ()))),
        _DEFAULT_CALIBRATIONS[kind],
    )


def _load_matcher(name: str, model: PretrainedModel) -> Matcher:
    info = pretrained_scorer.describe_model(name, model)
    return Matcher.from_scorer(pretrained_scorer.load_scorer(info))


def _calibrate_and_save(
    name: str, model: PretrainedModel, pairs: pd.DataFrame, dataset: str, progress: ProgressCallback
) -> None:
    predictions = _load_matcher(name, model).judge(
        pairs["sentence1"], pairs["sentence2"], progress=progress
    )
    is_finite = np.isfinite(predictions.raise_if_all_rejected().logits)
    logits, labels = predictions.logits[is_finite], pairs["label"].to_numpy(bool)[is_finite]
    check_label_counts(labels, Message("evaluation_errors.subset_scorable", name=name))
    model = replace_fields(
        model,
        calibration=fit_scaled_calibration(logits, labels),
        fit=FitSummary(dataset, len(labels), float(roc_auc_score(labels, logits))),
    )
    _save_registration(name, Registration(model), _hash_fitting_pairs(pairs[is_finite]))


def add_model(
    source: str | Path,
    name: str,
    pairs: pd.DataFrame | None = None,
    *,
    dataset: str = USER_DATA_CORPUS,
    languages: Sequence[str] = (),
    prompt: str = "",
    replace: bool = False,
    progress: ProgressCallback = ignore_progress,
) -> None:
    """Register the Hugging Face id or directory `source` as `name`, calibrated on `pairs` if given.

    Without `pairs`, a replaced model's calibration is kept only if its files and `prompt` are the
    same. `progress` covers the download, and then starts again for the calibration.
    """
    name = _validate_new_name(name, replace)
    pairs = None if pairs is None else select_fitting_pairs(pairs)
    model, seen = _fetch_model(source, languages, prompt, progress), None
    if pairs is not None:
        _calibrate_and_save(name, model, pairs, dataset, progress)
        return
    sentence = _SAMPLE_SENTENCES[model.languages[0]]
    _load_matcher(name, model).score([sentence], [sentence[:-2]])  # fails before anything is saved
    for entry in list_registrations():
        old = entry.registration.pretrained
        if entry.name == name and old and (old.digest, old.prompt) == (model.digest, prompt):
            model = replace_fields(model, calibration=old.calibration, fit=old.fit)
            seen = SeenPairs.read_from(entry.directory)
    _save_registration(name, Registration(model), seen)


def _resolve_members(models: Sequence[str | Path], name: str) -> dict[str, dict[str, ModelInfo]]:
    """Return each member's models by language, keyed by its name or absolute path."""
    listed_names, members = {registry.AUTO, *registry.list_models()[0]}, {}
    for model in models:
        infos = registry.resolve_model(model)
        info, key = next(iter(infos.values())), str(model)
        if info.stack or info.name == name:
            raise InputError(Message("evaluation_errors.invalid_member", model=model))
        if key not in listed_names:
            is_path = info.checkpoint and key.lower() not in listed_names
            key = str(info.checkpoint.directory) if info.checkpoint and is_path else info.name
        members[key] = infos
    if len(members) < 2:
        raise InputError(Message("evaluation_errors.too_few_members", count=len(members)))
    return members


def stack_models(
    models: Sequence[str | Path],
    name: str,
    pairs: pd.DataFrame,
    *,
    dataset: str = USER_DATA_CORPUS,
    replace: bool = False,
    progress: ProgressCallback = ignore_progress,
) -> None:
    """Fit an ensemble of `models` for each language that has enough `pairs`, and save it."""
    name = _validate_new_name(name, replace)
    _check_not_member(name)
    members = _resolve_members(models, name)
    languages = [code for code in LANGUAGE_NAMES if all(code in each for each in members.values())]
    if not languages:
        raise InputError(
            Message("evaluation_errors.members_share_no_language", models=", ".join(members))
        )
    pairs = select_fitting_pairs(pairs)
    for member, infos in members.items():
        if infos[languages[0]].checkpoint:  # its weight would be inflated on its training pairs
            pairs = pairs[~find_seen_pairs(member, pairs)]
    labels, columns = pairs["label"].to_numpy(bool), []
    check_label_counts(labels, Message("evaluation_errors.subset_unseen"))
    for index, (member, infos) in enumerate(members.items()):
        step_progress = scale_progress(progress, index / len(members), (index + 1) / len(members))
        matcher = Matcher(member, {code: infos[code] for code in languages})
        predictions = matcher.judge(pairs["sentence1"], pairs["sentence2"], progress=step_progress)
        columns.append(predictions.raise_if_all_rejected().logits)
    logits, stacks, is_used = np.column_stack(columns), {}, np.zeros(len(pairs), bool)
    masks = {
        code: np.isfinite(logits).all(1) & (predictions.languages == code) for code in languages
    }
    check_label_counts(
        labels[max(masks.values(), key=np.sum)], Message("evaluation_errors.subset_one_language")
    )
    for code, mask in masks.items():
        if has_enough_labels(labels[mask]):
            fingerprints = get_logit_fingerprints([infos[code] for infos in members.values()])
            stacks[code] = fit_stack(logits[mask], labels[mask], fingerprints, dataset)
            is_used |= mask
    registration = Registration(ensemble=Ensemble(tuple(members), stacks))
    _save_registration(name, registration, _hash_fitting_pairs(pairs[is_used]))


def add_ready_made_ensemble(
    name: str = READY_MADE_ENSEMBLE,
    pairs: pd.DataFrame | None = None,
    *,
    dataset: str = USER_DATA_CORPUS,
    replace: bool = False,
    progress: ProgressCallback = ignore_progress,
) -> None:
    """Save Align plus multilingual MiniLM, stacked on `pairs` or else with preset weights."""
    name = _validate_new_name(name, replace)
    _check_not_member(name)
    names_by_source = {
        model.source: entry.name
        for entry in list_registrations()
        if (model := entry.registration.pretrained)
    }
    minilm = names_by_source.get(MULTILINGUAL_MINILM, SUGGESTED_MODELS[MULTILINGUAL_MINILM].name)
    if MULTILINGUAL_MINILM not in names_by_source:
        add_model(MULTILINGUAL_MINILM, minilm, progress=progress)
    models = registry.AUTO, minilm
    if pairs is not None:
        stack_models(models, name, pairs, dataset=dataset, replace=replace, progress=progress)
        return
    align_infos, minilm_infos = _resolve_members(models, name).values()
    stacks = {
        code: Stack(
            _READY_MADE_WEIGHTS,
            -_READY_MADE_WEIGHTS[1] * _NEUTRAL_COSINE,
            get_logit_fingerprints([align_infos[code], info]),
            align_infos[code].calibration,
        )
        for code, info in minilm_infos.items()
    }
    _save_registration(name, Registration(ensemble=Ensemble(models, stacks)), None)


def calibrate_model(
    name: str,
    pairs: pd.DataFrame,
    *,
    dataset: str = USER_DATA_CORPUS,
    progress: ProgressCallback = ignore_progress,
) -> None:
    """Calibrate the pretrained model `name` on `pairs`, or fit the ensemble `name` again."""
    name = _validate_registered_name(name)
    registration = registrations.read_registration(name).registration
    if ensemble := registration.ensemble:
        stack_models(
            ensemble.members, name, pairs, dataset=dataset, replace=True, progress=progress
        )
    elif model := registration.pretrained:
        pairs = select_fitting_pairs(pairs)
        _calibrate_and_save(name, model, pairs, dataset, progress)


def remove_model(name: str) -> None:
    """Remove the registration `name` and its saved threshold. The model's own files are kept."""
    name = _validate_registered_name(name)
    _check_not_member(name)
    delete_operating_point(name)
    registrations.delete_registration(name)
