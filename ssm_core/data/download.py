"""Downloading a corpus."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

from ssm_core.access import check_writable
from ssm_core.data.corpora import CORPORA, HUB_URL, get_corpus_directory, install_corpus
from ssm_core.errors import InputError
from ssm_core.files import create_temporary_directory
from ssm_core.locales.translator import Message
from ssm_core.progress import ProgressCallback, ignore_progress, scale_progress

TIMEOUT_SECONDS = 15.0  # for connecting, and for each read
_RETRY_DELAYS_SECONDS = (1, 3)
_TRANSIENT_STATUSES = {408, 429, 500, 502, 503, 504}


def get_download_urls(name: str) -> dict[str, str]:
    """Return the URLs of the corpus `name` by split. `HF_ENDPOINT` replaces Hugging Face."""
    hub = (os.environ.get("HF_ENDPOINT") or HUB_URL).rstrip("/")
    return {split: url.replace(HUB_URL, hub) for split, url in CORPORA[name].urls.items()}


def _get_proxies(url: str) -> dict[str, str]:
    """Return the environment's proxies for `url`. requests rejects GNOME's `socks://` scheme."""
    from requests.utils import get_environ_proxies

    proxies = get_environ_proxies(url).items()
    return {scheme: re.sub("^socks://", "socks5h://", proxy) for scheme, proxy in proxies}


def _download_file(url: str, path: Path, progress: ProgressCallback, timeout: float) -> None:
    """Write `url` to `path`, starting again after a connection error or a transient status."""
    import requests

    for delay in (*_RETRY_DELAYS_SECONDS, None):
        try:
            with (
                requests.get(url, stream=True, timeout=timeout, proxies=_get_proxies(url)) as reply,
                path.open("wb") as file,
            ):
                reply.raise_for_status()
                size = float(reply.headers.get("Content-Length", "inf"))
                for block in reply.iter_content(2**16):
                    file.write(block)
                    progress(min(file.tell() / size, 1))
            return
        except requests.RequestException as error:
            is_transient = (
                error.response is None or error.response.status_code in _TRANSIENT_STATUSES
            )
            if delay is None or not is_transient:
                raise
            time.sleep(delay)


def _describe_failure(url: str, error: BaseException) -> str:
    """Return the root cause of `error`, and say if the request to `url` used a proxy."""
    from requests.utils import select_proxy

    while cause := error.__cause__ or error.__context__:
        error = cause
    description = str(error).removesuffix(f" for url: {url}")
    with suppress(ValueError):  # `url` is malformed
        if select_proxy(url, _get_proxies(url)):
            return Message("data_errors.through_proxy", description=description)
    return description


def download_corpus(
    name: str,
    expected: dict[str, str],
    progress: ProgressCallback = ignore_progress,
    timeout: float = TIMEOUT_SECONDS,
) -> None:
    """Download the corpus `name`, and install it if its splits have the `expected` digests."""
    check_writable()
    import requests  # slow to import

    target = get_corpus_directory(name)
    remedy = Message("data_errors.get_files_manually", name=name)
    urls = get_download_urls(name)
    if not urls:
        raise InputError(Message("data_errors.no_public_download", name=name, remedy=remedy))
    with create_temporary_directory(target.parent) as directory:
        for index, (split, url) in enumerate(urls.items()):
            file_progress = scale_progress(progress, index / len(urls), (index + 1) / len(urls))
            path = (directory / split).with_suffix(Path(url).suffix)
            try:
                _download_file(url, path, file_progress, timeout)
            except (requests.RequestException, ValueError) as error:
                cause = _describe_failure(url, error)
                raise InputError(
                    Message("data_errors.download_failed", url=url, cause=cause, remedy=remedy)
                ) from error
        progress(1.0)
        try:
            install_corpus(name, directory, expected)
        except InputError as error:
            if isinstance(error.__cause__, ValueError):  # such as a captive portal's page
                raise InputError(
                    Message("data_errors.wrong_download", name=name, remedy=remedy)
                ) from error
            raise
