"""What `ssm export` refuses. tests/docs/test_examples.py scores with an exported model."""

import pytest


@pytest.mark.parametrize(
    ("model", "expected_message"),
    [
        ("auto", "export align-zh or align-en"),
        ("edit-distance", "edit-distance is not a checkpoint"),
        ("mgsfn", "try 'mgfsn'"),
    ],
)
def test_only_a_checkpoint_is_exported(ssm, tmp_path, model, expected_message):
    status, _, error_output = ssm("export", model, "--out", tmp_path / "out")
    assert status == 2
    assert expected_message in error_output
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("output", [".", "vocabulary.json"])
def test_existing_files_are_not_overwritten(ssm, tmp_path, output):
    (tmp_path / "vocabulary.json").write_text("mine")
    status, _, error_output = ssm("export", "mgfsn", "--out", tmp_path / output)
    assert status == 2
    assert str(tmp_path) in error_output
    assert (tmp_path / "vocabulary.json").read_text() == "mine"
