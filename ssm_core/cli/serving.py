"""The `ssm app` command."""

import os
import re
import subprocess
import sys
from typing import Annotated

import typer

from ssm_core import access
from ssm_core.errors import InputError
from ssm_core.paths import get_resource_path

_DEFAULT_PORT = 8501
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_URL = re.compile(
    r"(?P<origin>https?://(?P<name>[\w.-]+)(:\d{1,5})?)(?P<prefix>(/\w[\w.~-]*)*)/?", re.ASCII
)

_Settings = list[tuple[str, object]]  # Streamlit options; a list option has one entry per value


def _build_host_settings(*names: str) -> _Settings:
    """Allow only `names` and loopback names in the Host header, to prevent DNS rebinding."""
    return [("server.allowedHosts", name) for name in dict.fromkeys([*_LOOPBACK_NAMES, *names])]


def _build_proxy_settings(url: str) -> _Settings:
    if not (parts := _URL.fullmatch(url)):
        raise InputError(
            f"{url!r} cannot be the public URL: give one such as https://tools.example.com/ssm."
        )
    return [
        ("server.baseUrlPath", parts["prefix"]),
        ("server.corsAllowedOrigins", parts["origin"]),
        *_build_host_settings(parts["name"]),
    ]


def serve_app(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="By default, 8501.")] = None,
    host: Annotated[
        str,
        typer.Option(
            envvar="STREAMLIT_SERVER_ADDRESS",
            show_envvar=False,
            help="The address to listen on: 0.0.0.0 for the network.",
        ),
    ] = "localhost",
    public_url: Annotated[
        str | None, typer.Option(help="Where your proxy serves the app, with any path.")
    ] = None,
    read_only: Annotated[
        bool | None,
        typer.Option(
            "--read-only/--writable",
            help="Read-only stores nothing and hides what you have saved. It is the default "
            "on the network and behind a proxy.",
        ),
    ] = None,
    show_corpora: Annotated[
        bool,
        typer.Option("--show-corpora", help="Show dev and test rows of corpora when read-only."),
    ] = False,
) -> None:
    """Start the app: on this computer only, unless you give --host."""
    settings: _Settings = [("server.address", host)]
    if public_url:
        settings += _build_proxy_settings(public_url)
    elif access.is_loopback_address(host):
        settings += _build_host_settings(host)
    if show_corpora:
        os.environ[access.SHOW_CORPORA_VARIABLE] = "1"
    if read_only is not None:
        access.set_read_only(read_only)
    if public_url or not access.is_loopback_address(host):
        access.enable_read_only_by_default()
        port = port or _DEFAULT_PORT  # otherwise Streamlit may pick another port
        # The welcome message would query an external service for the public IP address.
        settings += [("server.headless", True), ("logger.hideWelcomeMessage", True)]
        mode = (
            "Read-only: visitors can store nothing, and see nothing that you have saved."
            if access.is_read_only()
            else "Writable, with no sign-in: whoever reaches it can read and delete saved data."
        )
        print(f"Starting on {host}, port {port}. {mode}", flush=True)
    if port:
        settings.append(("server.port", port))
    # Streamlit reads the `.streamlit/config.toml` beside the script, wherever it is started.
    launcher, script = map(get_resource_path, ("ssm_ui/launcher.py", "app.py"))
    command = [sys.executable, "-P", str(launcher), "run", str(script)]
    command += [f"--{name}={value}" for name, value in settings]
    if os.name == "nt":  # exec would detach from the console
        raise typer.Exit(subprocess.call(command))
    os.execv(sys.executable, command)
