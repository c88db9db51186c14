import shutil
from pathlib import Path

from tools.install_gensim import REQUIREMENT, patch_sdist


def create_archive(path, archive_format, files):
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_text(content)
    return Path(shutil.make_archive(path, archive_format, path))


def test_patch_sdist_copies_only_c_and_cpp_sources(tmp_path):
    names = ["gensim/inner.c", "gensim/inner.cpp", "gensim/module.py"]
    sdist_files = {f"gensim-1/{name}": "sdist" for name in names}
    wheel_files = dict.fromkeys([*names, "gensim/inner.so"], "wheel")
    sdist = create_archive(tmp_path / "sdist", "gztar", sdist_files)
    wheel = create_archive(tmp_path / "wheel", "zip", wheel_files)

    source_root = patch_sdist(sdist, wheel, tmp_path / "output")

    contents = {path.name: path.read_text() for path in source_root.glob("gensim/*")}
    assert contents == {"inner.c": "wheel", "inner.cpp": "wheel", "module.py": "sdist"}


def test_compiled_version_matches_constraints(pytestconfig):
    assert REQUIREMENT in (pytestconfig.rootpath / "constraints.txt").read_text().splitlines()
