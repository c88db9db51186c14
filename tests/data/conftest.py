import io

import pytest


@pytest.fixture(scope="session")
def make_file():
    """Return a function that makes an upload of `text`."""

    def make_upload(text, name="upload.csv"):
        file = io.BytesIO(text.encode())
        file.name = name
        return file

    return make_upload
