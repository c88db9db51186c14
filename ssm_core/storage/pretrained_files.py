"""The files of a Hugging Face model: downloading, inspecting and hashing. Nothing is executed."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from ssm_core.errors import InputError
from ssm_core.locales.translator import Message
from ssm_core.progress import ProgressCallback
from ssm_core.storage.config import CARD_FILE
from ssm_core.storage.registrations import PretrainedKind

_CONFIG_FILE = "config.json"
_MODULES_FILE = "modules.json"
_MODEL_SUFFIXES = {".safetensors", ".json", ".txt", ".model", ".jinja", ".codes"}
_EXPORT_DIRECTORIES = {"onnx", "openvino"}
_KINDS: dict[str, PretrainedKind] = {
    "SentenceTransformer": "embedding",
    "CrossEncoder": "cross-encoder",
}
_CORPUS_PATTERNS = {"lcqmc": "lcqmc", "quora": "quora|qqp"}
_POLL_INTERVAL = 0.2  # seconds


class ModelCard(NamedTuple):
    languages: set[str]  # primary subtags, such as `zh`, or `multilingual`; empty if unstated
    corpora: set[str]  # the benchmark corpora that it mentions


@contextmanager
def translate_library_errors(failure: str) -> Iterator[None]:
    """Convert any error to an `InputError` that starts with `failure`.

    The Hugging Face libraries raise unrelated types, down to `Exception` for a damaged tokeniser.
    """
    try:
        yield
    except InputError, MemoryError:
        raise
    except Exception as error:
        reason = str(error).strip().partition("\n")[0][:300]
        values = {"failure": failure, "type": type(error).__name__, "reason": reason}
        raise InputError(Message("storage_errors.library_error", **values)) from error


def _make_pickle_error(source: str) -> InputError:
    return InputError(Message("storage_errors.pickled_weights", source=source))


def download_model(model_id: str, progress: ProgressCallback) -> str:
    """Download `model_id` to the Hugging Face cache, and return its commit."""
    from multiprocessing.pool import ThreadPool  # its threads do not delay exit after Ctrl+C

    from huggingface_hub import HfApi, hf_hub_download
    from tqdm import tqdm

    file_bytes = 0

    class ByteCounter(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(disable=True)
            self.update(options.get("initial", 0))

        def update(self, n: int = 1) -> None:
            nonlocal file_bytes
            file_bytes += n

    failure = Message("storage_errors.download_failed", model_id=model_id)
    with translate_library_errors(failure):
        repository = HfApi().model_info(model_id, files_metadata=True)
    sizes = {
        file.rfilename: file.size or 0
        for file in repository.siblings or []
        if (path := PurePosixPath(file.rfilename)).parts[0] not in _EXPORT_DIRECTORIES
        and (path.suffix in _MODEL_SUFFIXES or file.rfilename == CARD_FILE)
    }
    if not any(name.endswith(".safetensors") for name in sizes):
        raise _make_pickle_error(model_id)
    completed_bytes, total_bytes = 0, max(sum(sizes.values()), 1)
    options = {"revision": repository.sha, "tqdm_class": ByteCounter}
    # The library reports bytes from its own threads; `progress` must run in the caller's.
    with ThreadPool(1) as pool:
        for name, size in sizes.items():
            file_bytes = 0
            download = pool.apply_async(hf_hub_download, (model_id, name), options)
            while not download.ready():
                progress((completed_bytes + min(file_bytes, size)) / total_bytes)
                download.wait(_POLL_INTERVAL)
            with translate_library_errors(failure):
                download.get()
            completed_bytes += size
    progress(1.0)
    return str(repository.sha)


def find_model_directory(source: str, revision: str) -> Path:
    """Return the directory of a path, or of a cached id at `revision`. It uses no network."""
    path: object = Path(source) / _CONFIG_FILE
    if revision:
        from huggingface_hub import try_to_load_from_cache

        path = try_to_load_from_cache(source, _CONFIG_FILE, revision=revision)
    if not (isinstance(path, str | Path) and Path(path).is_file()):
        location = (
            Message("storage_errors.download_location", source=source) if revision else source
        )
        raise InputError(
            Message(
                "storage_errors.no_transformer_config", location=location, config_file=_CONFIG_FILE
            )
        )
    return Path(path).parent


def _read_json(path: Path, default: Any) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else default


def _list_module_files(directory: Path) -> list[Path]:
    """List the files in `directory` and its module directories, not in a trainer's checkpoints."""
    modules = [module["path"] for module in _read_json(directory / _MODULES_FILE, [])]
    subdirectories = [path for path in directory.iterdir() if path.name in modules]
    paths = [*directory.iterdir(), *(path for each in subdirectories for path in each.rglob("*"))]
    return sorted(path for path in paths if path.is_file())


def inspect_model(directory: Path, source: str) -> PretrainedKind:
    """Return the kind of the model in `directory`. Refuse one that needs pickle or custom code."""
    files = _list_module_files(directory)
    pickle_directories = {path.parent for path in files if path.name.endswith("_model.bin")}
    safe_directories = {path.parent for path in files if path.match("model*.safetensors")}
    if not safe_directories >= {directory, *pickle_directories}:
        raise _make_pickle_error(source)
    config = _read_json(directory / _CONFIG_FILE, {})
    modules = _read_json(directory / _MODULES_FILE, [])
    if (
        "auto_map" in config
        or (directory / "adapter_config.json").exists()
        or not all(module["type"].startswith("sentence_transformers.") for module in modules)
    ):
        raise InputError(Message("storage_errors.custom_code", source=source))
    if not modules:
        architecture = (config.get("architectures") or [""])[0]
        is_classifier = architecture.endswith("ForSequenceClassification")
        return "cross-encoder" if is_classifier else "embedding"
    settings = _read_json(directory / "config_sentence_transformers.json", {})
    if (model_type := settings.get("model_type", "SentenceTransformer")) not in _KINDS:
        raise InputError(
            Message("storage_errors.unsupported_model_type", source=source, model_type=model_type)
        )
    return _KINDS[model_type]


@lru_cache(maxsize=256)
def _hash_file(path: Path, version: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def compute_model_digest(directory: Path) -> str:
    """Hash the files that determine the scores. An unmodified file is read once per process."""
    digest = hashlib.sha256()
    for path in _list_module_files(directory):
        if path.suffix in _MODEL_SUFFIXES:
            status = path.stat()
            checksum = _hash_file(path, (status.st_size, status.st_mtime_ns, status.st_ctime_ns))
            digest.update(f"{path.relative_to(directory).as_posix()} {checksum}\n".encode())
    return digest.hexdigest()


def read_model_card(directory: Path) -> ModelCard:
    """Read the languages and corpora of the card, apart from its evaluation results."""
    import huggingface_hub

    if not (path := directory / CARD_FILE).exists():
        return ModelCard(set(), set())
    card = huggingface_hub.ModelCard(
        path.read_text("utf-8", "replace"), ignore_metadata_errors=True
    )
    metadata = card.data.to_dict()
    tags = f"{metadata.get('language') or ''} {metadata.get('language_bcp47') or ''}".lower()
    text = f"{metadata.get('datasets')} {card.text}".lower()
    return ModelCard(
        set(re.findall(r"(?<![\w-])[a-z]+", tags)),
        {corpus for corpus, pattern in _CORPUS_PATTERNS.items() if re.search(pattern, text)},
    )
