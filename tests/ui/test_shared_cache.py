import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest
import streamlit as st

from ssm_ui.cache.shared import get_shared_result


@pytest.mark.slow
def test_concurrent_sessions_share_one_computation_and_its_progress(monkeypatch):
    barrier, calls = threading.Barrier(4, timeout=60), []

    def create_placeholder():
        """Block the first progress update of each session until all four show one."""
        barriers = [barrier]
        return Mock(progress=lambda *_: barriers and barriers.pop().wait())

    def compute_result(progress):
        calls.append(progress)
        progress(0.5)
        return len(calls)

    monkeypatch.setattr(st, "empty", create_placeholder)
    with ThreadPoolExecutor(4) as executor:
        results = executor.map(get_shared_result, ["concurrent"] * 4, "abcd", [compute_result] * 4)
        assert list(results) == [1] * 4
    assert len(calls) == 1


def test_a_failed_computation_is_not_cached():
    with pytest.raises(ZeroDivisionError):
        get_shared_result("failing", "Working", lambda _: 1 / 0)
    assert get_shared_result("failing", "Working", lambda _: 2) == 2
