"""Every name that the manual of 0.3.0 shows still works. These lists only grow."""

import inspect
import json
import pickle
import pkgutil
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest
from typer.main import get_command

from ssm_core import InputError, Matcher, read_pairs
from ssm_core.analysis.cases import load_cases
from ssm_core.analysis.duplicates import find_duplicates
from ssm_core.analysis.faq import read_faq
from ssm_core.analysis.filters import Filters, select
from ssm_core.analysis.search import FaqIndex
from ssm_core.analysis.slices import weak_slices
from ssm_core.cli.main import app
from ssm_core.storage.notes import read_notes
from ssm_core.training.finetune import finetune
from ssm_core.training.lesson import plan_lesson

EXAMPLES_DIRECTORY = Path(__file__).parents[2] / "examples"
MODEL_NAME = "tiny-align-zh"
FIRST, SECOND = "怎么查看订单", "如何查询我的订单"

# Import path, number of positional arguments (including `self`), and keyword arguments.
DOCUMENTED_CALLS = [
    ("ssm_core:Matcher.load", 0, ""),
    ("ssm_core:Matcher.load", 1, ""),
    ("ssm_core:Matcher.score", 3, ""),
    ("ssm_core:Matcher.predict", 3, ""),
    ("ssm_core:Matcher.explain", 3, ""),
    ("ssm_core:Matcher.judge", 3, ""),
    ("ssm_core:read_pairs", 1, ""),
    ("ssm_core:read_pairs", 1, "first second label sheet"),
    ("ssm_core.analysis.cases:load_cases", 2, ""),
    ("ssm_core.analysis.differences:marked_spans", 2, ""),
    ("ssm_core.analysis.duplicates:find_duplicates", 1, ""),
    ("ssm_core.analysis.faq:read_faq", 1, ""),
    ("ssm_core.analysis.faq_judging:judge_faq", 1, ""),
    ("ssm_core.analysis.filters:Filters", 1, "conditions"),
    ("ssm_core.analysis.filters:select", 2, ""),
    ("ssm_core.analysis.nearest_pairs:PairIndex", 1, ""),
    ("ssm_core.analysis.review:export_table", 3, ""),
    ("ssm_core.analysis.scored_files:score_file", 3, ""),
    ("ssm_core.analysis.scored_files:score_table", 2, ""),
    ("ssm_core.analysis.scored_files:score_table", 2, "first second"),
    ("ssm_core.analysis.search:FaqIndex", 1, ""),
    ("ssm_core.analysis.search:FaqIndex.search", 2, ""),
    ("ssm_core.analysis.slices:weak_slices", 1, ""),
    ("ssm_core.analysis.variations:variations", 3, ""),
    ("ssm_core.storage.notes:pinned_notes", 0, ""),
    ("ssm_core.storage.notes:read_notes", 0, ""),
    ("ssm_core.training.finetune:finetune", 2, ""),
    ("ssm_core.training.lesson:plan_lesson", 2, ""),
    ("ssm_core.training.retrieval:record_thresholds", 2, ""),
    ("ssm_core.training.retrieval:record_thresholds", 0, "folder dev_pairs"),
]
RUNNABLE_MODULES = [
    "ssm_core.cli.__main__",
    "ssm_core.training.fit",
    "tools.screenshots",
    "benchmarks.__main__",
    "benchmarks.cold_start",
    "benchmarks.dff_epoch",
    "benchmarks.duplicates",
    "benchmarks.errors_page",
    "benchmarks.explanations",
    "benchmarks.finetune",
    "benchmarks.pages",
    "benchmarks.scaling",
    "benchmarks.score_file",
    "benchmarks.search",
    "benchmarks.speed",
]
COMMAND_OPTIONS = {
    "app": "--port --host --public-url --read-only --writable",
    "score": "--model --json",
    "score-file": "--out --model --save --first --second --label --sheet",
    "evaluate": "--model --json --first --second --label --sheet",
    "models": "--json",
    "data fetch": "",
    "data add": "",
    "data list": "",
    "train": "--epochs --seed --paper-schedule --until --out",
    "finetune": "--from --name --replace --epochs --json --first --second --label --sheet",
    "duplicates": "--out --model --threshold --json --question --sheet",
    "search": "--top --model --threshold --json --question --alternatives --answer --sheet",
    "judge-faq": "--queries --query --expected --out --pairs --save --model --threshold --json "
    "--question --alternatives --answer --sheet",
    "report": "--out --data --faq --queries --model --threshold --match-rate --sections --title "
    "--language --first --second --label --question --alternatives --sheet",
}
SHIPPED_MODELS = [
    *("align-zh", "align-en", "mgfsn", "mgfsn-char", "mgfsn-word"),
    *(
        f"dff-{loss}-{unit}"
        for loss in ("m", "im", "c", "ic", "o")
        for unit in ("char", "word", "en")
    ),
]
RECIPE_NAMES = [
    *SHIPPED_MODELS,
    *(f"{network}-{unit}" for network in ("cbow", "cnn", "bilstm") for unit in ("char", "word")),
    *("wmd-char", "wmd-word", "word-overlap", "ngram-overlap", "edit-distance", "tfidf-cosine"),
    *("dff-o-char.seed2", "all"),
]
REPORT_SECTIONS = (
    "summary,comparison,outcomes,slices,examples,challenge,published,paper,training,method"
)


@pytest.mark.parametrize(("import_path", "positional_count", "keywords"), DOCUMENTED_CALLS)
def test_callable_accepts_its_documented_arguments(import_path, positional_count, keywords):
    """`Signature.bind` raises `TypeError` for a missing or unexpected argument."""
    signature = inspect.signature(pkgutil.resolve_name(import_path))
    bound = signature.bind(*[None] * positional_count, **dict.fromkeys(keywords.split()))
    assert len(bound.arguments) == positional_count + len(keywords.split())


@pytest.mark.parametrize("name", ["disagreement", "error_tokens"])
def test_analysis_module_is_importable(name):
    assert inspect.ismodule(pkgutil.resolve_name(f"ssm_core.analysis.{name}"))


@pytest.mark.parametrize("name", RUNNABLE_MODULES)
def test_module_has_an_entry_point(name):
    spec = find_spec(name)
    assert spec is not None
    assert name.endswith(".__main__") or '__name__ == "__main__"' in spec.loader.get_source(name)


@pytest.mark.parametrize(("command_path", "expected"), COMMAND_OPTIONS.items())
def test_command_has_its_options(command_path, expected):
    command = get_command(app)
    for name in command_path.split():
        command = command.commands[name]
    options = {name for option in command.params for name in option.opts + option.secondary_opts}
    assert set(expected.split()) <= options


def test_matcher_results_have_their_attributes(release_directory):
    matcher = pickle.loads(pickle.dumps(Matcher.load(MODEL_NAME)))
    result = matcher.judge([FIRST, ""], [SECOND, SECOND])
    assert result.scores[0] == pytest.approx(matcher.score([FIRST], [SECOND])[0])
    assert result.thresholds[0] == matcher.threshold
    assert result.matches[0] == matcher.predict([FIRST], [SECOND])[0]
    assert result.models[0] == MODEL_NAME
    assert [bool(note) for note in result.notes] == [False, True]
    with pytest.raises(InputError):
        matcher.score([""], [SECOND])

    explanation = matcher.explain(FIRST, SECOND)
    assert list(explanation.tokens) == [list(FIRST), list(SECOND)]
    assert explanation.attention.shape == (len(FIRST), len(SECOND))
    assert [len(values) for values in explanation.importance] == [len(FIRST), len(SECOND)]


def test_duplicate_rows_have_their_columns():
    rows = find_duplicates([FIRST, FIRST]).rows
    assert {"group", "group_size", "representative", "keep", "score", "note"} <= set(rows.columns)
    assert rows["group_size"].tolist() == [2, 2]


def test_search_result_has_its_attributes():
    faq_path = EXAMPLES_DIRECTORY / "faq.xlsx"
    question, _, answer = pd.read_excel(faq_path, engine="calamine").iloc[0]
    best = FaqIndex(read_faq(faq_path)).search(question)[0]
    assert (best.answer, best.match) == (answer, True)
    assert best.close_call in (True, False)


def test_slice_has_conditions_and_a_description(release_directory):
    cases = load_cases("challenge:zh", MODEL_NAME)
    weakest = weak_slices(cases)[0]
    rows = select(cases, Filters("errors", conditions=weakest.conditions))
    assert 0 < len(rows) < len(select(cases, Filters("errors")))
    assert str(weakest) != repr(weakest)


@pytest.mark.slow
def test_stored_model_can_be_finetuned_again(release_directory):
    pairs = read_pairs(EXAMPLES_DIRECTORY / "labelled.csv")
    result = finetune(plan_lesson(pairs, "helpdesk"), "shop")
    assert "balanced accuracy" in result.verdict()
    assert Matcher.load("shop").judge([FIRST], [SECOND]).models[0] == "shop"


@pytest.mark.parametrize(
    ("arguments", "expected_keys"),
    [
        (["score", FIRST, SECOND], "model score threshold match"),
        (["evaluate", "challenge:zh"], "model n accuracy precision recall f1 auc"),
    ],
)
def test_json_output_has_its_keys(release_directory, ssm, arguments, expected_keys):
    exit_status, output, _ = ssm(*arguments, "--model", MODEL_NAME, "--json")
    assert exit_status == 0
    assert set(expected_keys.split()) <= set(json.loads(output))


def test_shipped_models_are_listed(ssm):
    _, output, _ = ssm("models", "--json")
    assert set(SHIPPED_MODELS) <= {model["name"] for model in json.loads(output)}


@pytest.mark.parametrize("name", RECIPE_NAMES)
def test_recipe_is_known(ssm, name):
    """Training stops at the missing corpus or optional package, after the name is resolved."""
    exit_status, _, error_output = ssm("train", name)
    assert exit_status == 2
    assert "ssm data add" in error_output or "pip install" in error_output


@pytest.mark.parametrize("name", ["lcqmc", "quora", "bq"])
def test_corpus_can_be_added_and_evaluated(ssm, tmp_path, name):
    source_directory = tmp_path / "corpus"
    source_directory.mkdir()
    rows = f"sentence1,sentence2,label\n{FIRST},{SECOND},1\n{FIRST},怎么修改头像,0\n"
    (source_directory / "test.csv").write_text(rows, "utf-8")
    assert ssm("data", "add", name, source_directory)[0] == 0
    _, output, _ = ssm("evaluate", f"{name}:test", "--json")
    assert json.loads(output)["n"] == 2


@pytest.mark.slow
def test_report_accepts_every_section_name(ssm, tmp_path):
    output_path = tmp_path / "report.html"
    exit_status, _, error_output = ssm(
        "report", "--out", output_path, "--sections", REPORT_SECTIONS
    )
    assert exit_status == 0, error_output
    assert output_path.exists()


@pytest.mark.parametrize(("value", "expected_count"), [("0", 9), ("1", 0)])
def test_read_only_variable_hides_notes(release_directory, monkeypatch, value, expected_count):
    monkeypatch.setenv("SSM_READ_ONLY", value)
    assert len(read_notes()) == expected_count
