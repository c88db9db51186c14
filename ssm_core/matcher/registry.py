"""The model registry: the only code that turns a name into a scorer. Listing imports no torch."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from ssm_core.access import is_read_only
from ssm_core.errors import InputError
from ssm_core.locales.names import get_builtin_title, is_column_model
from ssm_core.locales.translator import Message, Translator
from ssm_core.matcher.protocol import ModelInfo, PairScorer, describe_checkpoint
from ssm_core.matcher.scorers import ensemble, lexical, pretrained
from ssm_core.paths import validate_name
from ssm_core.storage import catalogue, operating_points, registrations
from ssm_core.storage.catalogue import CheckpointEntry
from ssm_core.storage.config import read_config
from ssm_core.storage.operating_points import OperatingPoint

AUTO = "auto"
# By language. A damaged `auto` model is reported, never replaced by a weaker one.
AUTO_MODELS = {"zh": "align-zh", "en": "align-en"}
PAPER_MODELS = {"zh": ("dff-o-char", "mgfsn"), "en": ("dff-o-en",)}
DEFAULT_MODELS = {
    "zh": (AUTO_MODELS["zh"], "dff-robust-char", "mgfsn-robust"),
    "en": (AUTO_MODELS["en"], "dff-robust-en"),
}
ERROR_ANALYSIS_MODELS = AUTO_MODELS | {"zh": "mgfsn"}
DEFAULT_BASELINE = "tfidf-cosine"


class ScorerKind(Protocol):
    """A module in `scorers/`. A name may have a separate `ModelInfo` for each language."""

    def list_models(self) -> list[ModelInfo]: ...

    def load_scorer(self, info: ModelInfo) -> PairScorer: ...


# The kinds that need no stored files, unlike checkpoints, Hugging Face models and ensembles.
SCORER_KINDS: list[ScorerKind] = [lexical]


def _list_builtin_models() -> list[ModelInfo]:
    return [info for kind in SCORER_KINDS for info in kind.list_models()]


def _describe_entry(entry: CheckpointEntry) -> ModelInfo:
    return replace(describe_checkpoint(entry.name, entry.config), checkpoint=entry)


def _read_checkpoint_info(directory: Path) -> ModelInfo:
    directory = directory.resolve()
    name = catalogue.get_checkpoint_name(directory)
    return _describe_entry(CheckpointEntry(name, directory, read_config(directory)))


def _describe_registration(name: str, *, is_member: bool = False) -> list[ModelInfo]:
    entry, infos = registrations.read_registration(name), []
    if model := entry.registration.pretrained:
        infos.append(pretrained.describe_model(name, model))
    elif is_member:
        raise InputError(Message("matcher_errors.member_is_ensemble", name=name))
    elif stored := entry.registration.ensemble:
        try:
            members = [_index_by_language(_find_models(each, True)) for each in stored.members]
            for code, stack in stored.stacks.items():
                if any(code not in each for each in members):
                    raise InputError(Message("matcher_errors.member_lacks_language", code=code))
                infos.append(ensemble.describe_stack(name, code, stack, [m[code] for m in members]))
        except InputError as error:
            raise InputError(
                Message("matcher_errors.ensemble_not_loaded", name=name, error=error)
            ) from error
    return [replace(info, registration_directory=entry.directory) for info in infos]


def _index_by_language(infos: Iterable[ModelInfo]) -> dict[str, ModelInfo]:
    return {language: info for info in infos for language in info.languages}


def _get_storage_key(info: ModelInfo) -> str:
    """Return the key of a model's operating point. Checkpoints of one name have distinct keys."""
    if info.checkpoint is None or info.checkpoint.is_shipped or is_read_only():
        return info.name
    directory = info.checkpoint.directory.resolve()
    if directory.parent == catalogue.get_user_models_directory().resolve():
        return f"{info.name}@user"
    return f"{info.name}@{hashlib.sha256(bytes(directory)).hexdigest()[:12]}"


def _attach_operating_point(info: ModelInfo) -> ModelInfo:
    point = operating_points.read_operating_point(_get_storage_key(info))
    return replace(info, operating_point=point) if point else info


def list_models(language: str | None = None) -> tuple[dict[str, ModelInfo], list[str]]:
    """Return the models for `language` (None: any) by name, and the errors of unreadable ones."""
    entries, errors = catalogue.list_checkpoints()
    infos = [*map(_describe_entry, entries), *_list_builtin_models()]
    for name in registrations.list_registered_names():
        infos = [info for info in infos if info.name != name]  # shadows a model of a later release
        try:
            infos += _describe_registration(name)
        except InputError as error:
            errors.append(str(error))
    models: dict[str, ModelInfo] = {}
    for info in infos:
        if info.name not in models and (language is None or language in info.languages):
            try:
                models[info.name] = _attach_operating_point(info)
            except InputError as error:
                errors.append(str(error))
    return models, errors


def _find_models(model: str | Path, is_member: bool = False) -> list[ModelInfo]:
    added_names = registrations.list_registered_names()
    if isinstance(model, str) and model.lower() in added_names:
        return _describe_registration(model.lower(), is_member=is_member)
    builtin = _list_builtin_models()
    infos = [info for info in builtin if isinstance(model, str) and info.name == model.lower()]
    if model == AUTO:
        shipped = catalogue.get_shipped_directory()
        infos = [_read_checkpoint_info(shipped / name) for name in AUTO_MODELS.values()]
    elif not infos:
        other_names = [*added_names, *(info.name for info in builtin)]
        infos = [_read_checkpoint_info(catalogue.find_checkpoint(model, other_names))]
    return infos


def resolve_model(model: str | Path) -> dict[str, ModelInfo]:
    """Resolve `auto`, a name or a checkpoint directory to the model for each supported language."""
    return _index_by_language(map(_attach_operating_point, _find_models(model)))


def save_operating_point(model: str | Path, point: OperatingPoint) -> None:
    """Save `point` for `model`. For `auto`, save it for the model of each language."""
    infos = _find_models(model)
    for info in infos:
        is_shared = sum(other.name == info.name for other in infos) > 1  # between languages
        saved = replace(point, model_fingerprint="" if is_shared else info.fingerprint)
        operating_points.write_operating_point(_get_storage_key(info), saved)


def reset_operating_point(model: str | Path) -> None:
    """Delete the saved operating point of `model`, if any, which restores its own threshold."""
    for info in _find_models(model):
        operating_points.delete_operating_point(_get_storage_key(info))


def resolve_model_name(model: str | Path) -> str:
    """Return the name under which `model` is reported: for a directory, its last component."""
    return AUTO if model == AUTO else _find_models(model)[0].name


def load_scorer(info: ModelInfo) -> PairScorer:
    if info.checkpoint:
        from ssm_core.matcher.scorers.checkpoint import load_checkpoint_scorer  # slow to import

        return load_checkpoint_scorer(info.checkpoint.directory)
    info = replace(info, operating_point=None)
    if info.pretrained:
        return pretrained.load_scorer(info)
    if info.stack:
        return ensemble.EnsembleScorer(info, tuple(map(load_scorer, info.members)))
    return next(kind for kind in SCORER_KINDS if info in kind.list_models()).load_scorer(info)


def get_model_fingerprint(model: str) -> str:
    """Return a cache key that changes whenever the scores or verdicts of `model` would."""
    if is_column_model(model):  # its scores change only with its data set
        return model
    infos = resolve_model(model).values()
    return repr([(info.name, info.fingerprint, info.operating_point) for info in infos])


def is_uncalibrated(name: str) -> bool:
    """Return whether `name` is an added model that lacks a valid calibration in any language."""
    with suppress(InputError):
        if name in registrations.list_registered_names():
            return not all(info.is_calibrated for info in _describe_registration(name))
    return False


def get_model_title(name: str, locale: str = "en") -> str:
    """Return the display title of `name` in `locale`. A user's model is titled by its name."""
    if title := get_builtin_title(name, locale):
        return title
    if is_uncalibrated(name):
        return Translator(locale)("added_models.uncalibrated_title", name=name)
    return next((info.title for info in _list_builtin_models() if info.name == name), name)


def is_reserved_name(name: str) -> bool:
    """Return whether `name`, in any case, is unavailable for a user's checkpoint."""
    name = name.lower()
    return (
        name in (catalogue.RECORDS_DIRECTORY, catalogue.EMBEDDINGS_DIRECTORY)
        or get_builtin_title(name) is not None
        or any(info.name == name for info in _list_builtin_models())
        or name in registrations.list_registered_names()
        or (catalogue.get_shipped_directory() / name).exists()
    )


def validate_new_model_name(name: str) -> str:
    """Return `name` if a user's model may take it, or else raise an `InputError`."""
    if is_reserved_name(validate_name(name)):
        raise InputError(Message("matcher_errors.reserved_name", name=name))
    return name
