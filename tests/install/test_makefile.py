"""The Makefile's decisions to recreate or update `.venv`, with a mock uv that logs its calls."""

import os
import shutil
import subprocess

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")

MOCK_UV = """#!/bin/sh
echo "$@" >> uv.log
if [ "$1" = venv ]; then
    rm -rf .venv && mkdir -p .venv/bin && ln -s /bin/sh .venv/bin/python
else
    test ! -e index-unreachable
fi
"""
INPUT_FILES = [".python-version", "requirements.txt", "constraints.txt", "pyproject.toml"]


def run_make_install(checkout, *variables):
    """Run `make install` with `variables` and return uv's arguments, one string for each call."""
    log = checkout / "uv.log"
    log.write_text("")
    # An enclosing `make test` exports its command-line variables in MAKEFLAGS.
    environment = os.environ | {"MAKEFLAGS": ""}
    subprocess.run(["make", "install", *variables], cwd=checkout, env=environment, check=True)
    # Backdate all files, because some versions of make compare timestamps in whole seconds.
    for path in checkout.rglob("*"):
        os.utime(path, (1e9, 1e9), follow_symlinks=False)
    return log.read_text().splitlines()


def get_subcommands(uv_calls):
    return [call.split()[0] for call in uv_calls]


@pytest.fixture
def checkout(tmp_path, pytestconfig):
    """A directory in which `make install` has run once."""
    directory = tmp_path / "path with spaces"
    (directory / ".uv/bin").mkdir(parents=True)
    (directory / ".uv/bin/uv").write_text(MOCK_UV)
    (directory / ".uv/bin/uv").chmod(0o755)
    for name in ["Makefile", *INPUT_FILES]:
        shutil.copy(pytestconfig.rootpath / name, directory)
    assert get_subcommands(run_make_install(directory)) == ["venv", "pip"]
    return directory


def test_current_venv_is_reused(checkout):
    assert run_make_install(checkout) == []


def test_changed_constraints_update_venv_in_place(checkout):
    (checkout / "constraints.txt").touch()
    assert get_subcommands(run_make_install(checkout)) == ["pip"]


@pytest.mark.parametrize("missing_file", [".venv/key", ".venv/bin/python"])
def test_foreign_or_broken_venv_is_recreated(checkout, missing_file):
    (checkout / missing_file).unlink()
    assert get_subcommands(run_make_install(checkout)) == ["venv", "pip"]


def test_moved_checkout_recreates_venv(checkout):
    moved_checkout = checkout.rename(checkout.with_name("moved"))
    assert get_subcommands(run_make_install(moved_checkout)) == ["venv", "pip"]


def test_changed_python_version_recreates_venv(checkout):
    (checkout / ".python-version").write_text("3.99\n")
    venv_call, _ = run_make_install(checkout)
    assert "--python 3.99" in venv_call


def test_torch_backend_persists_until_reset(checkout):
    _, install_call = run_make_install(checkout, "TORCH_BACKEND=cpu")
    assert "--torch-backend cpu" in install_call

    (checkout / "constraints.txt").touch()
    [install_call] = run_make_install(checkout)
    assert "--torch-backend cpu" in install_call

    _, install_call = run_make_install(checkout, "TORCH_BACKEND=")
    assert "--torch-backend" not in install_call


def test_torch_backend_is_not_saved_after_failed_install(checkout):
    (checkout / "index-unreachable").touch()
    with pytest.raises(subprocess.CalledProcessError):
        run_make_install(checkout, "TORCH_BACKEND=cpu")

    (checkout / "index-unreachable").unlink()
    _, install_call = run_make_install(checkout)
    assert "--torch-backend" not in install_call


def test_make_app_starts_the_command_that_checks_the_host(checkout):
    commands = subprocess.check_output(["make", "--dry-run", "app"], cwd=checkout, text=True)
    assert ".venv/bin/ssm app" in commands.splitlines()
