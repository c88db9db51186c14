"""The model card, written from the config, history and record."""

import re
from dataclasses import asdict
from functools import reduce

from ssm_core.data.corpora import BENCHMARK_CORPORA, CORPORA
from ssm_core.evaluation.challenge import TARGET_KINDS_TOTAL, compute_accuracy_by_kind
from ssm_core.locales.translator import Message, Translator, restore_message
from ssm_core.storage.config import ModelConfig
from ssm_core.storage.finetuning import FinetuningResult
from ssm_core.storage.history import History
from ssm_core.storage.record import EvaluationRecord
from ssm_core.training.hyperparameters import format_loss

_WEAK_KIND_ACCURACY = 0.85

type _Facts = dict[str, str]  # by key of `card_facts`
type _Sections = dict[str, list[str]]  # lines of Markdown, by key of `model_card`


def _format_weak_kinds(config: ModelConfig, record: EvaluationRecord, translate: Translator) -> str:
    accuracies = compute_accuracy_by_kind(config, record)
    if accuracies.empty:
        return translate("model_card.unknown")
    kinds = [
        f"{translate.get_term('kinds', str(kind), str(kind).replace('_', ' ')).lower()} {value:.0%}"
        for kind, value in accuracies.drop(TARGET_KINDS_TOTAL).sort_values().items()
        if value < _WEAK_KIND_ACCURACY
    ]
    return translate.join_items(kinds) or translate("model_card.none")


def _collect_facts(config: ModelConfig, history: History) -> _Facts:
    assert config.training is not None
    assert config.network is not None
    training, schedule = config.training, config.training.schedule
    return {
        "device": reduce(
            lambda first, second: Message("model_card.devices", first=first, second=second),
            history.devices or [Message("model_card.unknown")],
        ),
        "epochs": Message(
            "model_card.epochs", count=len(history.epochs), best=history.best_epoch.epoch
        ),
        "schedule": Message(
            "model_card.schedule",
            loss=format_loss(training.loss),
            optimiser=Message("model_card.muon") if schedule.muon else "AdamW",
            rate=schedule.learning_rate,
            batch_size=schedule.batch_size,
        ),
        "regularisation": Message(
            "model_card.regularisation",
            **asdict(config.network),
            weight_decay=schedule.weight_decay,
        ),
        "seed": str(schedule.seed),
        "time": Message("model_card.minutes", minutes=history.epochs[-1].seconds / 60),
        "commit": training.commit or Message("model_card.unknown"),
        "parameters": Message("model_card.parameters", count=config.parameters),
        "threshold": Message("model_card.threshold", threshold=config.calibration.threshold),
        "accuracy": Message("model_card.accuracy", **config.accuracy),
        "challenge": Message("model_card.challenge", **config.accuracy),
    }


def _list_method_notes(notes: list[str], translate: Translator) -> list[str]:
    return [f"- {translate.localise(restore_message(note, 'model_notes'))}" for note in notes]


def _describe_recipe_training(
    config: ModelConfig, translate: Translator
) -> tuple[_Facts, _Sections]:
    assert config.training is not None
    corpus, rows = CORPORA[config.corpus], config.training.rows
    data, heading = Message("model_card.corpus_rows", name=corpus.title, **rows), "departures"
    if rows["generated"]:
        data, heading = Message("model_card.generated_rows", rows=data, **rows), "method"
    notes = _list_method_notes(config.training.departures, translate)
    return {"data": data}, {heading: notes, "terms": [corpus.licence_terms]}


def _escape_markup(text: str) -> str:
    """Escape the characters of `text`, such as a file name, that Markdown would interpret."""
    return re.sub(r"[\\`*_\[\]<>|~$&]", r"\\\g<0>", " ".join(text.split()))


def _describe_user_training(
    config: ModelConfig, result: FinetuningResult, translate: Translator
) -> tuple[_Facts, _Sections]:
    """Describe a model that was trained on a user's pairs, with the terms that it inherits."""
    assert config.training is not None
    base_corpus, language = CORPORA.get(result.base_corpus), translate.language
    corpus = base_corpus or CORPORA[BENCHMARK_CORPORA[config.language]]
    terms_key = "model_card.base_terms" if base_corpus else "model_card.vector_terms"
    split_summary = map(translate.localise, result.parts.format_summary())
    sections: _Sections = {
        "result": [
            _escape_markup(result.verdict(language)),
            "",
            result.format_forgetting(language),
        ],
        "data": [f"- {_escape_markup(line)}" for line in split_summary],
        "method": _list_method_notes(config.training.departures, translate),
        "terms": [
            Message("model_card.owner_terms"),
            Message(terms_key, corpus=corpus.title, terms=corpus.licence_terms),
        ],
    }
    name = _escape_markup(result.parts.source.name) or Message("training_page.user_data")
    facts = {"recipe": result.recipe} if result.recipe else {"base": result.base}
    facts["data"] = Message("model_card.user_rows", name=name, **config.training.rows)
    return facts, sections


def render_card_body(
    config: ModelConfig,
    history: History,
    record: EvaluationRecord,
    result: FinetuningResult | None,
    translate: Translator,
) -> str:
    """Render the facts and sections of a card as Markdown. `result` is None for a recipe's run."""
    facts, sections = (
        _describe_user_training(config, result, translate)
        if result
        else _describe_recipe_training(config, translate)
    )
    facts |= _collect_facts(config, history)
    facts["weak_kinds"] = _format_weak_kinds(config, record, translate)
    lines = [f"| {translate('model_card.fact')} | {translate('model_card.value')} |", "|---|---|"]
    for key, value in facts.items():
        title = translate(f"card_facts.{key}", limit=_WEAK_KIND_ACCURACY)
        lines.append(f"| {title} | {translate.localise(value)} |")
    for key, body in sections.items():
        if body:
            lines += [
                "",
                f"## {translate(f'model_card.{key}')}",
                "",
                *map(translate.localise, body),
            ]
    return "\n".join([*lines, ""])


def render_model_card(
    config: ModelConfig,
    history: History,
    record: EvaluationRecord,
    result: FinetuningResult | None = None,
) -> str:
    """Render the English card that a checkpoint stores."""
    body = render_card_body(config, history, record, result, Translator("en"))
    return f"# {config.name}\n\n{config.summary}\n\n{body}"
