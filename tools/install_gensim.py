"""Compile gensim and install it into the running interpreter's environment.

gensim 4.4.0 has no wheel for Python 3.14, and the C and C++ sources in its sdist come from
Cython 0.29, which does not support 3.14. Its Python 3.13 wheel contains the same sources from
Cython 3.1, so they replace those of the sdist.

Requires pip, a C++ compiler and the project's dependencies: the build is not isolated, and uses
the installed NumPy and setuptools.
"""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

REQUIREMENT = "gensim==4.4.0"


def run_pip(*arguments: str | Path) -> None:
    """Run pip with `arguments`, and exit with its status if it fails."""
    # -qq prints only errors: gensim's setup.py emits hundreds of lines of setuptools warnings.
    command = [sys.executable, "-m", "pip", *arguments, "-qq", "--no-build-isolation"]
    if status := subprocess.call(command):
        sys.exit(status)


def download_distribution(output_directory: Path, *pip_options: str) -> Path:
    """Download the distribution of `REQUIREMENT` that `pip_options` select and return its path."""
    run_pip("download", REQUIREMENT, "--no-deps", "--dest", output_directory, *pip_options)
    [distribution] = output_directory.iterdir()
    return distribution


def patch_sdist(sdist: Path, wheel: Path, output_directory: Path) -> Path:
    """Unpack `sdist`, overwrite its C and C++ sources from `wheel`, and return the source root."""
    shutil.unpack_archive(sdist, output_directory)
    [source_root] = output_directory.iterdir()
    with ZipFile(wheel) as archive:
        sources = [name for name in archive.namelist() if name.endswith((".c", ".cpp"))]
        archive.extractall(source_root, sources)
    return source_root


def install_gensim() -> None:
    """Download, patch, compile and install `REQUIREMENT`."""
    print(f"Compiling {REQUIREMENT}, which takes about a minute.", flush=True)
    with TemporaryDirectory() as directory:
        sdist = download_distribution(Path(directory, "sdist"), "--no-binary=gensim")
        wheel = download_distribution(Path(directory, "wheel"), "--python-version=3.13")
        run_pip("install", patch_sdist(sdist, wheel, Path(directory, "source")))


if __name__ == "__main__":
    install_gensim()
