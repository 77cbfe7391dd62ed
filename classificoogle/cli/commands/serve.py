"""The commands that run the service."""

import os
import shlex
import shutil
import socket
import sysconfig
from contextlib import ExitStack
from functools import partial

import click

from classificoogle.cli.console import say, working
from classificoogle.cli.options.fetching import render_option
from classificoogle.runtime import settings
from classificoogle.runtime.display import show_progress

_HOST = "127.0.0.1"
_USUAL_PORT = 8000
_PAGE = "<title>Build a robot arm</title><p>Servo motors, sensors and a gripper.</p>"


@click.command("serve")
@click.argument("models", metavar="[MODEL]...", nargs=-1)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. Off loopback, every client needs the token.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="The port to listen on; 0 picks a free one.",
)
@click.option(
    "--workers",
    type=click.IntRange(1),
    help="The number of processes. By default one for each core, at most 4.",
)
@click.option(
    "--allow-private-urls",
    is_flag=True,
    help="Also fetch from loopback and private addresses, for anyone who may use the service.",
)
@render_option(click.option)
def serve_command(
    models: tuple[str, ...],
    host: str,
    port: int,
    workers: int | None,
    allow_private_urls: bool,
    render: bool,
) -> None:
    """Serve the REST API and the web pages.

    MODEL is a name, which follows its active version, NAME@VERSION, or a model file. The first
    answers requests that name no model. With none, all models in the engine are served.
    """
    from classificoogle.jobs.starter import fork_starter
    from classificoogle.service.server import serve

    fork_starter()
    # The workers and their jobs inherit it.
    os.environ[f"{settings.PREFIX}RENDER"] = str(int(render))
    with ExitStack() as starting:
        progress = starting.enter_context(show_progress(tell=None))

        def tell(message: str) -> None:
            starting.close()
            say(message)

        def announce(url: str) -> None:
            tell(f"Serving on {url}")

        serve(models, host, port, workers, allow_private_urls, announce, progress, tell)


@click.command("demo")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    help=f"The port to serve on.  [default: {_USUAL_PORT}, or a free one]",
)
def demo_command(port: int | None) -> None:
    """Load the starter corpus, train on it, and serve that model with any of your own.

    The starter pages are model-written and few: they show the product, not its accuracy.
    """
    from classificoogle.jobs.starter import fork_starter
    from classificoogle.service.server import serve
    from classificoogle.workflows.default_model import default_model
    from classificoogle.workflows.setup import CORPUS, set_up_starter

    fork_starter()
    with working() as context:
        set_up_starter(context)
        # The example page is for the starter model, which may no longer be the default.
        query = "" if default_model(context) == CORPUS else f"?model={CORPUS}"
    if port is None:
        port = _USUAL_PORT if _is_free(_USUAL_PORT) else 0
    # So that the curl line and the address are the last things on the screen.
    os.environ.setdefault(f"{settings.PREFIX}LOG_LEVEL", "warning")
    serve([], _HOST, port, 2, False, on_ready=partial(_welcome, query=query), tell=say)


def _welcome(url: str, query: str) -> None:
    if not settings.setting("ES_URL"):
        # After `make demo`, the command is not on the PATH.
        folder = "" if shutil.which("classificoogle") else f"{sysconfig.get_path('scripts')}/"
        say(f"\nCtrl-C stops the service, and `{folder}classificoogle engine stop` its engine.")
    address = shlex.quote(f"{url}/classify{query}")
    click.echo("\nClassify a page:\n")
    click.echo(f"curl -s {address} -H 'Content-Type: text/html' -d '{_PAGE}'")
    click.echo(f"\nSearch, classify and review in the browser: {url}")


def _is_free(port: int) -> bool:
    try:
        socket.create_server((_HOST, port)).close()
    except OSError:
        return False
    return True
