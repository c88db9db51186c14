"""What `ssm app` would start. No server runs here, so no address is listened on."""

import os
import sys

import pytest
from streamlit.web.cli import main_run

from ssm_core.access import are_corpora_hidden, is_read_only


@pytest.fixture
def run_app_command(ssm, monkeypatch):
    """Return a function that runs `ssm app` and returns Streamlit's parsed options and stdout."""
    monkeypatch.setenv("SSM_READ_ONLY", "")
    monkeypatch.setenv("SSM_SHOW_CORPORA", "")
    commands = []
    monkeypatch.setattr(os, "execv", lambda _, command: commands.append(command))
    monkeypatch.setattr("subprocess.call", commands.append)

    def run_command(*options):
        status, output, _ = ssm("app", *options)
        assert (status, commands[0][0]) == (0, sys.executable)
        arguments = commands[0][commands[0].index("run") + 1 :]
        return main_run.make_context("run", arguments).params, output

    return run_command


@pytest.mark.parametrize(
    ("options", "expected_read_only"),
    [
        ("", False),
        ("--host 127.0.0.1", False),
        ("--host ::1", False),
        ("--read-only", True),
        ("--host 0.0.0.0", True),
        ("--host ::", True),
        ("--host 192.0.2.7", True),
        ("--host localhost.example.com", True),
        ("--public-url https://example.com", True),
        ("--host 0.0.0.0 --writable", False),
        ("--public-url https://example.com --writable", False),
    ],
)
def test_non_loopback_server_is_read_only_by_default(run_app_command, options, expected_read_only):
    run_app_command(*options.split())
    assert is_read_only() == expected_read_only


@pytest.mark.parametrize(
    ("options", "expected"),
    [("", False), ("--read-only", True), ("--read-only --show-corpora", False)],
)
def test_read_only_server_hides_corpora_by_default(run_app_command, options, expected):
    run_app_command(*options.split())
    assert are_corpora_hidden() == expected


def test_default_allowed_hosts_are_loopback_names(run_app_command):
    options, output = run_app_command()
    assert (options["server_address"], options["server_port"], output) == ("localhost", None, "")
    assert options["server_allowedHosts"] == ("localhost", "127.0.0.1", "::1")


def test_streamlits_own_variable_counts_as_the_host(run_app_command, monkeypatch):
    monkeypatch.setenv("STREAMLIT_SERVER_ADDRESS", "0.0.0.0")
    options, output = run_app_command()
    assert (options["server_address"], options["server_allowedHosts"]) == ("0.0.0.0", ())
    assert "port 8501. Read-only" in output


def test_a_public_url_sets_the_prefix_and_leaves_the_protections_on(run_app_command):
    url = "https://tools.example.com:8443/team/ssm/"
    options, output = run_app_command("--host", "0.0.0.0", "--public-url", url, "--writable")
    assert options["server_baseUrlPath"] == "/team/ssm"
    assert options["server_corsAllowedOrigins"] == ("https://tools.example.com:8443",)
    assert options["server_allowedHosts"][-1] == "tools.example.com"
    assert options["server_enableCORS"] is options["server_enableXsrfProtection"] is None
    assert "no sign-in" in output


@pytest.mark.parametrize("url", ["example.com/ssm", "https://example.com/../x", "http://a/?b"])
def test_a_bad_public_url_is_refused(run_app_command, ssm, url):
    status, _, errors = ssm("app", "--public-url", url)
    assert status == 2
    assert "cannot be the public URL" in errors
