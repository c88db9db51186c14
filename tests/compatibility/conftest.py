import shutil
from pathlib import Path

import pytest


@pytest.fixture
def release_directory(tmp_path, monkeypatch):
    """Copy the files that 0.3.0 wrote, and point `SSM_HOME` at the copy's `home` directory."""
    directory = shutil.copytree(Path(__file__).parent / "fixtures" / "0.3.0", tmp_path / "0.3.0")
    monkeypatch.setenv("SSM_HOME", str(directory / "home"))
    return directory
