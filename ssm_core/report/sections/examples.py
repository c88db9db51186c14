"""Example pairs: those that a switch would change, and pinned ones with their explanations."""

from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np

from ssm_core.analysis.cases import compute_absolute_errors
from ssm_core.analysis.differences import MarkedSpans
from ssm_core.analysis.reasons import Reason, ReasonKind, find_reason
from ssm_core.errors import InputError
from ssm_core.locales.names import is_column_model
from ssm_core.locales.translator import Translator
from ssm_core.matcher.explanation import MAX_OCCLUSION_SPANS, Explanation, Segment
from ssm_core.matcher.matcher import Matcher
from ssm_core.matcher.notes import format_threshold
from ssm_core.matcher.protocol import Heatmap
from ssm_core.matcher.validation import format_rejection
from ssm_core.report.content import Cell, Example, Section, Table
from ssm_core.report.decision_data import DecisionReportData
from ssm_core.report.findings import format_model_title
from ssm_core.report.options import ReportOptions
from ssm_core.report.reason_findings import format_reason
from ssm_core.report.report_data import FaqReportData, PairReportData, ReportData
from ssm_core.report.sections.common import (
    format_dataset_title,
    format_label,
    format_score,
    make_sheet,
)
from ssm_core.report.sections.systems import format_current, format_name
from ssm_core.storage.notes import Note, read_notes
from ssm_core.text.normalise import normalise_texts

MAX_EXAMPLES = 12
_MAX_HEATMAP_WORDS = 16  # in either sentence; a longer pair has no heatmap
_CHANGED_PAIR_COUNT = 3  # of the fixed pairs, and of the broken ones
_MAX_CHANGED_PAIR_LENGTH = 70  # UTF-8 bytes per sentence, beyond which shorter pairs come first
_GLOSS_COLUMNS = ["gloss1", "gloss2"]


def _group_by_word(tokens: list[str], words: list[Segment]) -> tuple[list[int], list[str]]:
    """Return the index in `tokens` at which each of `words` starts, and its text."""
    word_offsets = {0, *accumulate(len(word.text.strip()) for word in words)}
    offsets = accumulate((len(token.strip()) for token in tokens[:-1]), initial=0)
    starts = [index for index, offset in enumerate(offsets) if offset in word_offsets]
    return starts, ["".join(group) for group in np.split(np.array(tokens), starts[1:])]


def _build_word_heatmap(explanation: Explanation) -> Heatmap | None:
    """Return the maximum weight between each two words, scaled from 0 to 1."""
    if (heatmap := explanation.cross_sentence_heatmap) is None:
        return None
    row_starts, rows = _group_by_word(heatmap.rows, explanation.words[0])
    column_starts, columns = _group_by_word(heatmap.columns, explanation.words[1])
    if max(len(rows), len(columns)) > _MAX_HEATMAP_WORDS:
        return None
    weights = np.maximum.reduceat(heatmap.weights, row_starts, axis=0)
    weights = np.maximum.reduceat(weights, column_starts, axis=1)
    if heatmap.kind != "similarity":
        weights = weights / (weights.max() or 1)
    return replace(heatmap, rows=rows, columns=columns, weights=weights.clip(0, 1))


def _mark_differences(explanation: Explanation, reason: Reason, side: int) -> MarkedSpans:
    """Split sentence `side` as typed, and mark the whole words that differ from the other."""
    text, spans, offset = explanation.typed_sentences[side], [], 0
    for phrase in reason.phrases:
        for index in (phrase.first, phrase.second)[side]:
            word = explanation.words[side][index].text
            if (start := text.find(word, offset)) >= 0 and not text[offset:start].strip():
                spans += [(text[offset:start], False), (word, phrase.differs)]
                offset = start + len(word)
    return [span for span in [*spans, (text[offset:], False)] if span[0]]


def _explain_note(note: Note, model: str) -> Explanation:
    try:
        return Matcher.load(model).explain(note.first, note.second)
    except InputError:  # a pair may have been pinned in the other language
        return Matcher.load().explain(note.first, note.second)


def _format_column_example(
    case: dict[str, Any], label: bool | None, model: str, translate: Translator
) -> str:
    if case["rejection"]:
        return translate("examples.refused")
    match = case["outcome"] in ("true_match", "false_match")
    return translate(
        "score_column.example",
        model=format_model_title(model, translate),
        outcome=translate("score_column.right" if match == label else "score_column.wrong"),
        verdict=translate("examples.same" if match else "examples.different"),
        score=format_threshold(case["score"]),
        threshold=format_threshold(case["threshold"]),
    )


def _build_example_section(
    note: Note,
    case: dict[str, Any],
    data: ReportData,
    options: ReportOptions,
    translate: Translator,
) -> Section:
    label = case.get("label") if note.label is None else note.label
    glosses = [case[name] for name in _GLOSS_COLUMNS if case.get(name) and options.language == "en"]
    if note.first != case.get("sentence1"):
        glosses.reverse()
    details = {
        "first": note.first,
        "second": note.second,
        "gloss": " / ".join(glosses),
        "label" if note.label is None else "corrected": format_label(label, translate),
        "tags": translate.join_items(list(note.tags)),
        "note": note.text,
    }
    fields = [(translate(f"columns.{k}"), [(text, False)]) for k, text in details.items() if text]
    topic = translate("examples.pinned" if note.pinned else "examples.top_error")
    if is_column_model(data.primary_model):
        finding = _format_column_example(case, label, data.primary_model, translate)
        return Section(topic, finding, [Example(fields)])
    try:
        explanation = _explain_note(note, data.primary_model)
    except InputError as error:
        rejection = Matcher.load().judge([note.first], [note.second]).rejections[0]
        message = format_rejection(rejection, options.language) or str(error)
        fields.append((translate("columns.refusal"), [(message, False)]))
        return Section(topic, translate("examples.refused"), [Example(fields)])
    if not np.isnan(threshold := case.get("threshold", np.nan)):  # the one that the report uses
        calibration = replace(explanation.info.calibration, threshold=threshold)
        info = replace(explanation.info, calibration=calibration, operating_point=None)
        explanation = replace(explanation, info=info)
    match = explanation.match
    outcome = "unlabelled" if label is None else "right" if match == label else "wrong"
    finding = translate(
        f"examples.{outcome}",
        model=format_model_title(explanation.model, translate),
        verdict=translate("examples.same" if match else "examples.different"),
        score=format_score(explanation.score),
        threshold=format_score(explanation.threshold),
    )
    points = []
    if explanation.is_identical:
        points.append(translate("reasons.identical"))
    elif max(map(len, explanation.tokens)) <= MAX_OCCLUSION_SPANS:
        reason = find_reason(explanation)
        points.append(format_reason(explanation, reason, translate))
        for side in (0, 1) if reason.kind != ReasonKind.DISJOINT else ():
            fields[side] = fields[side][0], _mark_differences(explanation, reason, side)
    if heatmap := _build_word_heatmap(explanation):
        kind = "similarity" if heatmap.kind == "similarity" else "attention"
        points.append(translate(f"examples.{kind}"))
    return Section(topic, finding, [Example(fields, heatmap)], points)


def _build_changed_pair_sections(data: DecisionReportData, translate: Translator) -> list[Section]:
    """List the pairs that the best candidate fixes and breaks with the most confidence."""
    assert data.dataset.pairs is not None
    before, after = data.current.scores, data.best.scores
    pairs = data.dataset.pairs.iloc[after.rows][["sentence1", "sentence2"]]
    errors = compute_absolute_errors(after.scores, after.labels, bool(after.column))
    is_scored = ~np.isnan(before.scores + after.scores)
    rows: list[list[Cell]] = []
    counts = {}
    for key, sign, mask in (
        ("fixed", 1, after.is_correct & ~before.is_correct),
        ("broken", -1, before.is_correct & ~after.is_correct),
    ):
        counts[key] = int(mask.sum())
        changed = pairs.assign(label=after.labels, order=sign * errors)[mask & is_scored]
        changed = changed.drop_duplicates("sentence1").drop_duplicates("sentence2")
        changed["is_long"] = [
            max(len(text.encode(errors="replace")) for text in pair) > _MAX_CHANGED_PAIR_LENGTH
            for pair in zip(changed["sentence1"], changed["sentence2"], strict=True)
        ]
        changed["rank"] = changed.groupby("label")["order"].rank(method="first")  # both labels
        changed = changed.sort_values(["is_long", "rank"]).head(_CHANGED_PAIR_COUNT)
        rows += [
            [translate(f"examples.{key}"), first, second, format_label(bool(label), translate)]
            for first, second, label in changed[["sentence1", "sentence2", "label"]].to_numpy()
        ]
    if not rows:
        return []
    names = {"model": format_name(data.best, translate), "current": format_current(data, translate)}
    table = make_sheet("examples", "change first second label", rows, translate)
    finding = translate("examples.changed", **counts, **names)
    source = translate("examples.source", data=format_dataset_title(data.dataset, translate))
    points = [translate("examples.selection", **names)]
    return [Section(translate("examples.changes"), finding, [table], points, source, (), [table])]


def _read_report_notes(data: PairReportData | FaqReportData) -> dict[str, Note]:
    """Return the notes on the pairs of `data`. Notes on other data must stay out of a report."""
    if isinstance(data, PairReportData):
        notes, keys = data.cases_dataset.read_notes(), data.cases.table["key"]
        own_keys = set(keys[keys.isin(list(notes))])
        return {key: note for key, note in notes.items() if key in own_keys}
    if not (notes := read_notes()):
        return {}
    texts = [*data.dataset.faq.list_phrasings()["phrasing"], *data.evaluation.queries["query"]]
    sentences = set(normalise_texts(texts))
    return {
        key: note
        for key, note in notes.items()
        if sentences.issuperset(normalise_texts([note.first, note.second]))
    }


def _find_cases(data: ReportData, notes: dict[str, Note]) -> dict[str, dict[str, Any]]:
    """Return, by pair key, the most confident error and then the rows that are in `notes`."""
    if not isinstance(data, PairReportData):
        return {}
    table, extras = data.cases.table, data.cases.extra_columns
    mask = table["key"].isin(list(notes))
    mask[0] = True
    rows = table[mask].join(extras.filter(_GLOSS_COLUMNS))
    return {row["key"]: dict(row) for _, row in rows.drop_duplicates("key").iterrows()}


def build_example_sections(
    data: PairReportData | FaqReportData, options: ReportOptions, translate: Translator
) -> list[Section]:
    """Build a section for each pinned pair, or for the most confident error if none is pinned."""
    notes = _read_report_notes(data)
    cases = _find_cases(data, notes)
    selected = {key: note for key, note in notes.items() if note.pinned}
    source = ""
    if len(selected) > MAX_EXAMPLES:
        source = translate("examples.more", limit=MAX_EXAMPLES, count=len(selected))
    if not selected and isinstance(data, PairReportData):
        key, case = next(iter(cases.items()))
        if case["wrong"]:
            selected[key] = notes.get(key, Note(case["sentence1"], case["sentence2"]))
            dataset_title = format_dataset_title(data.cases_dataset, translate)
            source = translate("examples.source", data=dataset_title)
    sections = [
        replace(
            _build_example_section(note, cases.get(key, {}), data, options, translate),
            source=source,
        )
        for key, note in list(selected.items())[:MAX_EXAMPLES]
    ]
    if isinstance(data, DecisionReportData):
        return _build_changed_pair_sections(data, translate) + sections
    return sections


def build_note_sheet(data: PairReportData | FaqReportData, translate: Translator) -> Table:
    """Build the sheet of the notes and pins on `data`."""
    rows = []
    for note in _read_report_notes(data).values():
        label, tags = format_label(note.label, translate), translate.join_items(list(note.tags))
        pinned = translate("common.yes") if note.pinned else ""
        rows.append([note.first, note.second, label, tags, note.text, pinned])
    return make_sheet("notes", "first second corrected tags note pinned", rows, translate)
