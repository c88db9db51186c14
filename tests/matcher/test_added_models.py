"""Hugging Face models and ensembles, and the score contract on every kind of scorer."""

import json
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from ssm_core import InputError, Matcher
from ssm_core.analysis.duplicates import find_duplicates
from ssm_core.evaluation import added_models
from ssm_core.evaluation.added_models import add_model, calibrate_model, stack_models
from ssm_core.evaluation.model_fitting import fit_scaled_calibration, fit_stack
from ssm_core.locales.translator import Translator
from ssm_core.matcher import registry
from ssm_core.matcher.calibration import compute_probabilities
from ssm_core.matcher.notes import list_model_notes
from ssm_core.matcher.validation import RejectionReason
from ssm_core.storage.datasets import save_dataset
from tests.tiny_transformers import MAX_TOKENS, read_labelled_pairs, save_tiny_model

pytestmark = pytest.mark.slow

PAIRS = {
    "zh": (
        ["怎么改密码", "快递什么时候到", "iphone15怎么连wifi", "好"],
        ["如何修改密码", "我的包裹几点送到呀", "苹果15如何连接无线网", "行"],
    ),
    "en": (
        ["how do i pay?", "when will my parcel arrive?", "is the qqzx 15 waterproof?", "yes"],
        ["how can i pay?", "what time is the delivery?", "can i swim with a qqzx 15?", "sure"],
    ),
}
SPELLINGS = {"zh": " 怎麼改\u200b密碼 ", "en": " Ｈｏｗ DO I p\u200bay？"}  # of the first sentence


@pytest.fixture(scope="module")
def directories(tmp_path_factory):
    root = tmp_path_factory.mktemp("transformers")
    return SimpleNamespace(
        embedding=save_tiny_model(root / "embedding"),
        cross=save_tiny_model(root / "cross", 1),
    )


@pytest.fixture
def tiny(directories, tmp_path):
    """Register a private copy of the embedding model as `tiny`, and return its directory."""
    add_model(directory := shutil.copytree(directories.embedding, tmp_path / "tiny"), "tiny")
    return directory


@pytest.fixture
def dataset():
    save_dataset("mine", read_labelled_pairs())
    return "mine"


@pytest.mark.parametrize("kind", ["auto", "tfidf-cosine", "embedding", "cross", "ensemble"])
def test_score_contract(directories, kind):
    add_model(directories.embedding, "embedding")
    add_model(directories.cross, "cross")
    if kind == "ensemble":
        pairs = pd.concat([read_labelled_pairs("zh", 60), read_labelled_pairs("en", 60)])
        stack_models(["tfidf-cosine", "embedding", "cross"], kind, pairs)
    matcher = Matcher.load(kind)
    for language, (first, second) in PAIRS.items():
        scores = matcher.score(first, second)
        assert len(set(scores)) > 1
        assert ((scores >= 0) & (scores <= 1)).all()
        expected = pytest.approx(scores, abs=1e-4)
        assert matcher.score(second, first) == expected
        assert matcher.score([*first, f"{first[0]} " * 15], [*second, second[0]])[:-1] == expected
        with ThreadPoolExecutor(4) as executor:
            assert [
                *executor.map(lambda a, b: matcher.score([a], [b])[0], first, second)
            ] == expected
        assert pickle.loads(pickle.dumps(matcher)).score(first, second) == expected
        respelled = matcher.score([SPELLINGS[language]] * 2, [second[0], first[0]])
        assert respelled.tolist() == [pytest.approx(scores[0], abs=1e-4), 1]
        start = f"{first[0]} " * 8
        logits = matcher.judge(
            [start + second[0]] * 2, [start + second[0][:-2], start + "7"]
        ).logits
        assert logits[0] != logits[1]  # the end of a sentence is read
        explanation = matcher.explain(first[1], second[1])
        assert [*map(len, explanation.importance)] == [*map(len, explanation.tokens)]
    refused = matcher.judge(["", "长" * 1001, "パスワード", "how do i pay?"], ["怎么改密码"] * 4)
    assert np.isnan(refused.scores).all()
    assert all(refused.notes)


@pytest.mark.parametrize("label_count", [1, 2])
def test_raw_scores_equal_those_of_sentence_transformers(directories, tmp_path, label_count):
    import torch
    from sentence_transformers import CrossEncoder, SentenceTransformer

    first, second = (PAIRS["zh"][side] + PAIRS["en"][side] for side in (0, 1))
    prompt = "query: " if label_count == 2 else ""
    add_model(directories.embedding, "embedding", prompt=prompt)
    reference = SentenceTransformer(str(directories.embedding))
    vectors = [
        reference.encode(s, prompt=prompt, normalize_embeddings=True) for s in (first, second)
    ]
    matcher = Matcher.load("embedding")
    assert matcher.judge(first, second).logits == pytest.approx(np.vecdot(*vectors), abs=1e-5)
    assert matcher.embed(iter(first)) == pytest.approx(vectors[0], abs=1e-5)
    add_model(directory := save_tiny_model(tmp_path / "cross", label_count), "cross")
    reference = CrossEncoder(str(directory), activation_fn=torch.nn.Identity())
    orders = (first, second), (second, first)
    outputs = sum(reference.predict([*zip(*order, strict=True)]) for order in orders) / 2
    expected = outputs if label_count == 1 else outputs[:, 1] - outputs[:, 0]
    assert Matcher.load("cross").judge(first, second).logits == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("kind", "length"), [("embedding", MAX_TOKENS - 2), ("cross", MAX_TOKENS - 4)]
)
def test_input_past_the_token_limit_is_refused_and_not_truncated(directories, kind, length):
    add_model(getattr(directories, kind), "tiny")
    predictions = Matcher.load("tiny").judge(["长" * length, "长" * (length + 1)], ["好", "好"])
    assert np.isnan(predictions.scores).tolist() == [False, True]
    assert predictions.rejections[1].reason == RejectionReason.TOO_MANY_TOKENS
    assert f"{MAX_TOKENS} tokens" in predictions.notes[1]


def test_heatmaps_are_token_similarity_or_attention(directories):
    add_model(directories.embedding, "embedding")
    add_model(directories.cross, "cross")
    pair = "退货吗", "退款"
    similarity = Matcher.load("embedding").explain(*pair).cross_sentence_heatmap
    attention = Matcher.load("cross").explain(*pair).cross_sentence_heatmap
    assert (similarity.kind, attention.kind) == ("similarity", "cross-attention")
    for heatmap in similarity, attention:
        assert (heatmap.rows, heatmap.columns, heatmap.weights.shape) == (*map(list, pair), (3, 2))
    assert attention.weights.sum(1) == pytest.approx(1)


def test_embed_returns_unit_vectors_of_one_model(tiny):
    vectors = Matcher.load().embed(["怎么改密码", "iPhone15", "怎麼改密碼"])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert (vectors[0] == vectors[2]).all()
    assert Matcher.load("tiny").embed([]).shape == (0, 16)
    for model, sentences, message in [
        ("auto", ["怎么改密码", "how do i pay?"], "separate vector space"),
        ("tfidf-cosine", ["好"], "no sentence vectors"),
        ("tiny", "好", "must be a list"),
        ("tiny", ["好", " "], "Sentence 2: .*nothing to compare"),
        ("tiny", ["好", "长" * MAX_TOKENS], "Sentence 2: .*tokens"),
    ]:
        with pytest.raises(InputError, match=message):
            Matcher.load(model).embed(sentences)


def test_languages_and_corpora_come_from_the_card_or_the_vocabulary(tiny, tmp_path):
    assert [*registry.resolve_model("tiny")] == ["zh", "en"]
    add_model(save_tiny_model(tmp_path / "english", is_chinese=False), "english")
    with pytest.raises(InputError, match="english was trained on English, and this pair is in Chi"):
        Matcher.load("english").score(["退货"], ["退款"])
    (tiny / "README.md").write_text("---\nlanguage: zh-CN\ndatasets: [embedding-data/QQP]\n---\n")
    add_model(tiny, "carded")
    assert [*registry.resolve_model("carded")] == ["zh"]
    for data, expected in ("quora:test", True), ("lcqmc:test", False), ("quora", False):
        notes = list_model_notes("carded", Translator("en"), data)
        assert any("lists Quora" in note for note in notes) == expected


def test_model_is_uncalibrated_until_fitted_on_half_of_the_pairs(directories, dataset, ssm):
    assert ssm("models", "add", directories.embedding, "--name", "Tiny")[0] == 0
    assert registry.get_model_title("tiny") == "tiny (uncalibrated)"
    for command in ["models"], ["score", "退货", "退款"], ["evaluate", dataset]:
        options = ["--model", "tiny"] if len(command) > 1 else []
        assert "uncalibrated" in ssm(*command, *options)[1]
    fingerprint = registry.get_model_fingerprint("tiny")
    ssm("models", "set-threshold", "tiny", 0.9)
    assert "Calibrated on" in ssm("models", "calibrate", "tiny", dataset)[1]
    info = registry.resolve_model("tiny")["zh"]
    assert (info.is_calibrated, info.operating_point) == (True, None)
    assert registry.get_model_fingerprint("tiny") != fingerprint
    assert "uncalibrated" not in ssm("models")[1]
    metrics = json.loads(ssm("evaluate", dataset, "--model", "tiny", "--json")[1])
    assert 40 < info.pretrained.fit.pair_count <= metrics["trained_on"] == 120 - metrics["n"] < 80
    assert ssm("models", "remove", "tiny")[0] == 0
    assert "There is no model 'tiny'" in ssm("score", "a", "b", "--model", "tiny")[2]


def test_changed_files_never_keep_a_calibration(tiny, tmp_path):
    calibrate_model("tiny", read_labelled_pairs())
    moved = tiny.rename(tmp_path / "moved")
    with pytest.raises(InputError, match=r"is missing.*--replace"):
        Matcher.load("tiny")
    add_model(moved, "tiny", replace=True)
    assert Matcher.load("tiny").infos["zh"].is_calibrated
    stack_models(["tiny", "tfidf-cosine"], "both", read_labelled_pairs())
    save_tiny_model(moved, seed=1)
    for name in "tiny", "both":
        with pytest.raises(InputError, match="files have changed"):
            Matcher.load(name)
    add_model(moved, "tiny", replace=True)
    assert [*map(registry.is_uncalibrated, ["tiny", "both"])] == [True, True]


@pytest.mark.parametrize(
    ("file_name", "content", "message"),
    [
        ("model.safetensors", None, "pickle files are never loaded"),
        ("model.safetensors", "damaged", "cannot be loaded"),
        ("config.json", None, "no config.json"),
        ("config.json", '{"auto_map": {}}', "custom code"),
        ("modules.json", '[{"path": "", "type": "custom.Module"}]', "custom code"),
    ],
)
def test_unsafe_or_damaged_model_is_not_added(tiny, file_name, content, message):
    (tiny / "pytorch_model.bin").touch()
    (tiny / file_name).write_text(content) if content else (tiny / file_name).unlink()
    with pytest.raises(InputError, match=message):
        add_model(tiny, "other")
    assert "other" not in registry.list_models()[0]


def test_invalid_requests_change_nothing(tiny, ssm, tmp_path, monkeypatch):
    stack_models(["tiny", "tfidf-cosine"], "both", read_labelled_pairs())
    save_dataset("few", read_labelled_pairs(count=8))
    before = registry.list_models()
    stack = "stack", "--name", "x", "--data", "challenge:zh"
    for arguments, message in [
        (["add", tiny, "--name", "tiny"], "already a model"),
        (["add", tiny, "--name", "MGFSN"], "belongs to another model"),
        (["add", tiny, "--name", "../x"], "cannot be a name"),
        (["add", tiny, "--name", "tiny", "--replace", "--calibrate", "few"], "use more pairs"),
        (["add", save_tiny_model(tmp_path / "nli", 3), "--name", "x"], "predicts 3 classes"),
        (["remove", "tiny"], "member of the ensemble both"),
        (["remove", "mgfsn"], "a shipped model"),
        ([*stack, "tiny", "TINY"], "at least 2 different models"),
        ([*stack, "tiny", "both"], "cannot be a member"),
        ([*stack, "align-zh", "align-en"], "no language in common"),
        (["stack", "tiny", "mgfsn"], "--data and --name"),
    ]:
        status, _, error = ssm("models", *arguments)
        assert (status, message in error) == (2, True), error
    assert registry.list_models() == before
    monkeypatch.setenv("SSM_READ_ONLY", "1")
    assert "read-only" in ssm("models", "add", tiny, "--name", "x")[2]
    assert "tiny" not in registry.list_models()[0]


def test_unreadable_registration_stops_no_other_model(tiny, home, ssm):
    for name, content in ("damaged", "{"), ("future", '{"format": 2}'):
        (home / "registered" / name).mkdir()
        (home / "registered" / name / "registration.json").write_text(content)
    status, output, errors = ssm("models")
    assert (status, "tiny" in output) == (0, True)
    assert "ssm models remove damaged" in errors
    assert "has format 2" in errors
    assert ssm("models", "remove", "damaged")[0] == 0


def test_listing_imports_no_model_library(tiny):
    code = (
        "import sys; from ssm_core.matcher import notes, registry;"
        "assert 'tiny' in registry.list_models()[0];"
        "assert not {'torch', 'transformers', 'huggingface_hub'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_download_pins_the_revision_and_skips_pickle(directories, tmp_path, monkeypatch):
    import huggingface_hub

    names = [path.name for path in directories.embedding.iterdir()]
    listed = [*names, "pytorch_model.bin", "onnx/config.json", "modeling.py"]
    files = [SimpleNamespace(rfilename=name, size=10) for name in listed]
    repository, requests, fractions = SimpleNamespace(sha="c0ffee12", siblings=files), [], []
    monkeypatch.setattr(huggingface_hub.HfApi, "model_info", lambda *_, **__: repository)
    monkeypatch.setattr(
        huggingface_hub,
        "hf_hub_download",
        lambda _, name, revision, tqdm_class: requests.append((name, revision)),
    )
    config = str(directories.embedding / "config.json")
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: config)
    added_models.add_ready_made_ensemble(progress=fractions.append)
    assert requests == [(name, "c0ffee12") for name in names]
    assert (fractions == sorted(fractions), fractions[-1]) == (True, 1)
    first, second = PAIRS["en"]
    align, minilm, ensemble = (
        Matcher.load(name).judge(first, second).logits
        for name in ("auto", "multilingual-minilm", "minilm-align")
    )
    assert ensemble == pytest.approx(align + 5 * (minilm - 0.75))
    assert registry.is_uncalibrated("minilm-align")


def test_stack_weights_any_scale_and_reports_an_out_of_fold_auc():
    generator = np.random.default_rng(0)
    labels = generator.random(600) < 0.3
    logits = (labels[:, None] + generator.normal(size=(600, 2))) * [5, 0.01] + [0, 0.9]
    stack = fit_stack(logits, labels, ["a", "b"], "data")
    assert stack.weights[1] / stack.weights[0] == pytest.approx(500, rel=0.3)
    assert stack.fit.auc > max(stack.fit.member_aucs) + 0.03
    for values, calibration in [
        (logits @ stack.weights + stack.bias, stack.calibration),
        (logits[:, 1], fit_scaled_calibration(logits[:, 1], labels)),
    ]:
        scores = compute_probabilities(values, calibration)
        assert scores[labels].mean() + scores[~labels].mean() == pytest.approx(1, abs=0.02)
        assert scores[labels].mean() > 0.57
    noise = generator.normal(size=(600, 60))
    overfitted = fit_stack(noise, labels, [""] * 60, "data")
    assert overfitted.fit.auc < 0.58 < 0.65 < roc_auc_score(labels, noise @ overfitted.weights)


def test_models_tab_adds_calibrates_stacks_and_removes(
    directories, dataset, open_page, click_button
):
    app = open_page("your_data", task="Models")
    app.radio(key="add_choice").set_value("Another id, or a directory").run()
    app.text_input(key="add_source").set_value(str(directories.embedding))
    next(field for field in app.text_input if field.label == "Name").set_value("tiny")
    click_button(app, "Add model")
    assert "uncalibrated" in app.markdown[0].value
    app.selectbox(key="calibrate_tiny").set_value(dataset).run()
    click_button(app, "Calibrate")
    assert not registry.is_uncalibrated("tiny")
    app.radio(key="ensemble_kind").set_value("custom").run()
    app.multiselect(key="ensemble_members").set_value(["tiny", "tfidf-cosine"])
    app.selectbox(key="ensemble_data").set_value(dataset).run()
    click_button(app, "Save ensemble")
    assert Matcher.load("my-ensemble").infos["zh"].is_calibrated
    app.button(key="remove_now_my-ensemble").click().run()
    assert "my-ensemble" not in registry.list_models()[0]
    assert not app.warning


def test_retrieval_takes_candidates_from_another_model(
    tiny, directories, fake_model, ssm, tmp_path
):
    questions = ["怎么改密码", "长" * MAX_TOKENS, "快递什么时候到", "密码怎么改"]
    rows = find_duplicates(questions, fake_model, candidates="tiny").rows
    assert rows["group"].tolist() == [1, 2, 3, 1]
    assert [f"tiny, {MAX_TOKENS} tokens" in note for note in rows["note"]] == [0, 1, 0, 0]
    assert "uncalibrated" in find_duplicates(questions, "tiny").threshold_summary
    pd.DataFrame({"question": questions}).to_csv(path := tmp_path / "faq.csv", index=False)
    search = "search", path, "快递到什么时候", "--json", "--model", fake_model, "--candidates"
    assert json.loads(ssm(*search, "tiny")[1])["results"][0]["question"] == questions[2]
    assert "no sentence vectors" in ssm(*search, "tfidf-cosine")[2]
    add_model(directories.cross, "cross")
    assert "tokens: shorten it" in ssm("search", path, "好" * MAX_TOKENS, "--model", "cross")[2]


def test_missing_model_leaves_the_others_on_the_score_page(tiny, fake_model, open_page):
    state, pair = {"compare": ["tiny", fake_model]}, {"a": "退货吗", "b": "退款"}
    cards = "".join(each.proto.body for each in open_page("score", state, **pair).get("html"))
    assert "An uncalibrated score, not a probability" in cards
    shutil.rmtree(tiny)
    app = open_page("score", state, **pair)
    assert "Fake scorer" in "".join(each.proto.body for each in app.get("html"))
    assert "cannot be loaded" in app.warning[0].value
