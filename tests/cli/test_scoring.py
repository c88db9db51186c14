import json
import os
import subprocess
import sys

import pytest

from ssm_core import Matcher
from ssm_core.storage.catalogue import list_checkpoints

PAIR = "怎么改密码", "如何修改密码"


def run_python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def test_score_equals_the_library_result(ssm, fake_model):
    _, output, _ = ssm("score", *PAIR, "--model", fake_model, "--json")
    score = pytest.approx(Matcher.load(fake_model).score(PAIR[:1], PAIR[1:])[0])
    assert json.loads(output) == {"model": "fake", "score": score, "threshold": 0.5, "match": False}
    assert ssm("score", *PAIR, "--model", fake_model)[1].startswith("no match: score 0.223")


def test_evaluate_counts_rejected_rows_as_wrong(ssm, fake_model, tmp_path):
    path = tmp_path / "pairs.csv"
    text = "sentence1,sentence2,label\n怎么退款,怎么退款,1\n怎么退款,？？,0\n"
    path.write_text(text, "utf-16-le")
    command = "evaluate", path, "--model", fake_model, "--encoding", "utf-16-le"
    result = json.loads(ssm(*command, "--json")[1])
    assert (result["n"], result["refused"], result["accuracy"]) == (2, 1, 0.5)
    assert "1 refused" in ssm(*command)[1]


def test_evaluate_with_several_models_lists_the_result_of_each(ssm, fake_model):
    command, models = ("evaluate", "challenge:en"), [fake_model, "edit-distance"]
    options = "--model", models[0], "--model", models[1]
    expected = [json.loads(ssm(*command, "--model", model, "--json")[1]) for model in models]
    assert json.loads(ssm(*command, *options, "--json")[1]) == expected
    assert [result["model"] for result in expected] == models
    tables, comparison = ssm(*command, *options)[1].split("\nAgainst fake\n")
    assert comparison.splitlines()[-1].startswith("edit-distance")
    assert tables == "".join(ssm(*command, "--model", m)[1] for m in models)


@pytest.mark.slow
def test_evaluate_agrees_with_each_recorded_challenge_figure(ssm):
    for name, _, config in list_checkpoints()[0]:
        _, output, _ = ssm("evaluate", f"challenge:{config.language}", "--model", name, "--json")
        assert json.loads(output)["accuracy"] == pytest.approx(config.accuracy["challenge"]), name


def test_models_lists_the_recorded_accuracy(ssm):
    accuracy = {row["name"]: row["test_accuracy"] for row in json.loads(ssm("models", "--json")[1])}
    for name, _, config in list_checkpoints()[0]:
        assert accuracy[name] == config.accuracy["test"]
    assert "dff-o-char" in ssm("models")[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["score", " ", "你好"], "nothing to compare"),
        (["score", "长" * 1001, "你好"], "over 1,000"),
        (["score", "hello there", "你好"], "one language"),
        (["score", *PAIR, "--model", "bert"], "ssm models"),
        (["evaluate", "lcqmc:test"], "ssm data fetch lcqmc"),
        (["evaluate", "missing.csv"], "missing.csv"),
        (["data", "add", "lcqmc", "nowhere"], "not a directory"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_gets_one_line_and_status_2(ssm, arguments, cause):
    status, output, error = ssm(*arguments)
    assert (status, output, error.count("\n")) == (2, "", 1)
    assert cause in error


@pytest.mark.slow
def test_help_imports_no_torch():
    result = run_python(
        "import sys; sys.modules['torch'] = None; sys.argv = ['ssm', '--help']\n"
        "from ssm_core.cli.main import main; main()"
    )
    assert result.returncode == 0
    assert "score" in result.stdout


@pytest.mark.slow
def test_scoring_is_quiet_with_no_pkg_resources_gensim_or_usable_jieba_cache(tmp_path):
    (tmp_path / "jieba.cache").mkdir()  # nobody can read or replace it as a file
    pair = PAIR[0], f"{PAIR[1]}."  # the full stop selects jieba instead of rjieba
    result = run_python(
        "import sys; sys.modules.update(pkg_resources=None, gensim=None, streamlit=None)\n"
        f"sys.argv = ['ssm', 'score', *{pair!a}, '--model', 'mgfsn']\n"
        "from ssm_core.cli.main import main; main()",
        TMPDIR=str(tmp_path),
    )
    assert (result.returncode, result.stderr) == (0, "")
    assert "match: score" in result.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["jieba.cache"]
