import copy
import io
import json
import pickle
import re
from itertools import product

import pandas as pd
import pytest

from ssm_core import InputError, Matcher, read_pairs
from ssm_core.analysis.scored_files import ScoringSummary
from ssm_core.cli.common import print_json
from ssm_core.data.reader import read_table
from ssm_core.evaluation.datasets import resolve_dataset
from ssm_core.locales.translator import (
    LANGUAGES,
    Message,
    Translator,
    compose_text,
    read_message_table,
    read_messages,
)
from ssm_core.matcher.registry import list_models
from ssm_core.matcher.validation import Rejection, RejectionReason, format_rejection, restore_note
from ssm_core.storage.finetuning import SplitSizes
from ssm_core.tables.writer import OUTPUT_SUFFIXES, serialise_table

localise = Translator("zh").localise


def assert_is_chinese(text):
    assert re.search("[一-鿿]", text)
    assert not re.search(r"(\b[a-z]{2,} ){3}", re.sub(r"`[^`]*`", "", text))


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_table_is_the_same_alone_and_among_all(language):
    for key, message in read_messages(language).items():
        table, _, name = key.partition(".")
        assert read_message_table(language, table)[name] == message


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_composed_text_survives_copying(duplicate):
    titles = [resolve_dataset(name).title for name in ("challenge:zh", "lcqmc:dev")]
    text = duplicate(compose_text(lambda translate: translate.join_items(titles)))
    assert (text, localise(text)) == (
        "Challenge set, Chinese, LCQMC dev",
        "中文挑战集、LCQMC 验证集",
    )


def test_json_output_has_the_english_of_a_message(capsys):
    print_json({"title": resolve_dataset("lcqmc:test").title})
    assert json.loads(capsys.readouterr().out) == {"title": "LCQMC test"}


@pytest.mark.parametrize("suffix", OUTPUT_SUFFIXES)
def test_an_exported_table_has_the_english_of_a_message(suffix):
    name, title = Message("widgets.dataset"), resolve_dataset("lcqmc:test").title
    file = io.BytesIO(serialise_table(pd.DataFrame({name: [title]}, dtype=object), suffix))
    file.name = f"table{suffix}"
    assert read_table(file, header=True).to_dict("list") == {"Data set": ["LCQMC test"]}


def test_a_nested_error_is_translated():
    cause = InputError(Message("matcher_errors.member_is_ensemble", name="{b}"))
    error = InputError(Message("matcher_errors.ensemble_not_loaded", name="a", error=cause))
    assert localise(str(error)) == "无法加载集成模型 a。其成员 {b} 本身是集成模型。"


def test_every_note_is_restored_from_its_english():
    for reason, subject in product(RejectionReason, ["first", "second", "pair", "question"]):
        rejection = Rejection(reason, subject, "my-model", "en", "zh", max_tokens=8192)
        note = restore_note(format_rejection(rejection))
        assert localise(note) == format_rejection(rejection, "zh")
    assert [restore_note(text) for text in ("", "A user's note.")] == ["", "A user's note."]


def test_summaries_translate_the_notes_that_they_count():
    predictions, summary = Matcher.load("edit-distance").judge([""], ["你好"]), ScoringSummary()
    summary.add_chunk(pd.DataFrame(), predictions)
    left_out = {predictions.notes[0]: [1], str(Message("finetuning_splits.identical")): [2, 3]}
    lines = SplitSizes(8, 1, 1, 0, left_out).format_summary()
    for text in [*summary.format_warnings("zh"), *map(localise, lines)]:
        assert_is_chinese(text)


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"%PDF-1.7",
        b"PK\x03\x04damaged",
        b'[{"sentence1": ',
        b"sentence1\nhow are you\nwho are you\n",
        b"sentence1,sentence2,label\nhi there,hello,red\nbye now,see you,blue\n",
    ],
)
def test_the_error_of_a_bad_file_is_translated(content):
    with pytest.raises(InputError) as raised:
        read_pairs(io.BytesIO(content))
    assert_is_chinese(localise(pickle.loads(pickle.dumps(raised.value))))


def test_the_error_of_a_damaged_model_is_translated(home):
    (home / "models" / "ours").mkdir(parents=True)
    (home / "models" / "ours" / "config.json").write_text("{")
    (error,) = list_models()[1]
    assert_is_chinese(localise(error))
