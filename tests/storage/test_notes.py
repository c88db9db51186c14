import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from ssm_core import InputError
from ssm_core.storage import notes

PAIR = "怎么连WiFi", "'); DROP TABLE notes; --"


def store_label(first, second, label):
    """Write the `label` field, as 0.3.0 did."""
    notes._update_note(first, second, lambda note: replace(note, label=label))


def read_stored_note():
    return notes.read_notes()[notes.compute_pair_key(*PAIR)]


def test_reading_creates_nothing(home):
    assert notes.read_notes() == {}
    assert not home.exists()


def test_a_note_belongs_to_the_pair_in_either_order_and_any_spelling():
    notes.write_note(*PAIR, "**odd**")
    notes.update_tags(PAIR[1], "怎麼連ｗｉｆｉ ", [" b ", "a", ""])
    store_label(*PAIR, False)
    notes.set_pinned(*PAIR)
    assert notes.pinned_notes() == [notes.Note(*PAIR, ("a", "b"), "**odd**", False, True)]
    assert notes.compute_pair_key("a", "bc") != notes.compute_pair_key("ab", "c")


def test_a_pair_with_an_empty_note_is_deleted():
    notes.update_tags(*PAIR, add=["a"])
    notes.update_tags(*PAIR, remove=["a"])
    assert notes.read_notes() == {}


def test_concurrent_writers_lose_no_updates():
    tags = [f"tag{number:02}" for number in range(24)]
    with ThreadPoolExecutor(6) as executor:
        list(executor.map(lambda tag: notes.update_tags(*PAIR, [tag]), tags))
    assert read_stored_note().tags == tuple(tags)


def test_conflicting_edit_preserves_both_texts():
    notes.write_note(*PAIR, "from one", previous_text="")
    notes.write_note(*PAIR, "from two", previous_text="")
    assert read_stored_note().text == "from one\n\nfrom two"
    notes.write_note(*PAIR, "settled", previous_text=read_stored_note().text)
    assert read_stored_note().text == "settled"


def test_too_long_a_note_is_refused_and_the_old_one_stays():
    notes.write_note(*PAIR, "short")
    with pytest.raises(InputError, match="shorten"):
        notes.write_note(*PAIR, "x" * (notes.MAX_NOTE_LENGTH + 1))
    assert read_stored_note().text == "short"


@pytest.mark.parametrize("message", ["upgrade the package", "damaged"])
def test_a_newer_or_damaged_file_is_left_as_it_is(message):
    notes.set_pinned(*PAIR)
    with closing(sqlite3.connect(notes.get_notes_path())) as database:
        database.execute(f"PRAGMA user_version = {notes.SCHEMA_VERSION + 1}")
    if message == "damaged":
        notes.get_notes_path().write_bytes(b"not a database" * 100)
    before = notes.get_notes_path().read_bytes()
    for action in notes.read_notes, lambda: notes.set_pinned(*PAIR, False):
        with pytest.raises(InputError, match=message):
            action()
    assert notes.get_notes_path().read_bytes() == before


def test_notes_follow_their_pairs_when_normalisation_changes(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(
            notes, "normalise_texts", lambda texts: [t.replace("乾", "干") for t in texts]
        )
        notes.write_note("赵乾的发票", "发票", "name")
        notes.write_note("VIP", "会员", "upper")
        store_label("VIP", "会员", True)
        notes.write_note("会员", "vip", "lower")
        notes.update_tags("会员", "vip", ["case"])
    before = notes.get_notes_path().read_bytes()
    expected = {
        notes.compute_pair_key("赵乾的发票", "发票"): notes.Note("赵乾的发票", "发票", text="name"),
        notes.compute_pair_key("vip", "会员"): notes.Note(
            "VIP", "会员", ("case",), "upper\n\nlower", True
        ),
    }
    assert notes.read_notes() == expected
    assert notes.get_notes_path().read_bytes() == before

    notes.set_pinned("赵干的发票", "发票")  # the key under which the first note was stored
    pinned = notes.Note("赵干的发票", "发票", pinned=True)
    assert list(notes.read_notes().values()) == [*expected.values(), pinned]
