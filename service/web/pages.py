"""The web pages. They hold no data: their scripts get it from the REST API."""

from functools import partial
from pathlib import Path

from jinja2 import Environment, FileSystemLoader
from werkzeug import Response
from werkzeug.utils import send_from_directory

from classificoogle.runtime.settings import flag, most_upload_bytes
from classificoogle.service.http.routing import Blueprint, request

PATHS = {
    "search": "/",
    "classify": "/ui/classify",
    "corpora": "/ui/corpora",
    "corpus": "/ui/corpus",
    "label": "/ui/label",
    "review": "/ui/review",
    "models": "/ui/models",
    "job": "/ui/job",
    "page": "/ui/page",
}

# Trusted Types make the browser itself refuse to turn a string into markup.
POLICY = "; ".join(
    (
        "default-src 'none'",
        "script-src 'self'",
        "style-src 'self'",
        "img-src 'self'",
        "connect-src 'self'",
        "form-action 'self'",
        "base-uri 'none'",
        "frame-ancestors 'none'",
        "require-trusted-types-for 'script'",
        "trusted-types 'none'",
    )
)

blueprint = Blueprint("pages")

_FOLDER = Path(__file__).parent
_TEMPLATES = Environment(loader=FileSystemLoader(_FOLDER / "templates"), autoescape=True)


def show(view: str) -> Response:
    # Relative addresses also work under a reverse proxy's path.
    root = "../" * (request.path.count("/") - 1) or "./"
    page = _TEMPLATES.get_template(f"{view}.html").render(
        view=view,
        root=root,
        most_upload_bytes=most_upload_bytes(),
        renders=flag("RENDER"),
    )
    return Response(page, mimetype="text/html", headers={"Content-Security-Policy": POLICY})


def static_file(filename: str) -> Response:
    return send_from_directory(_FOLDER / "static", filename, request.environ)


def not_found() -> Response | None:
    """For a person who has opened an unknown address. Programs get a problem document."""
    headers = request.headers
    # Browsers leave Sec-Fetch-Dest out on plain HTTP to another machine.
    if headers.get("Sec-Fetch-Dest") != "document" and "Upgrade-Insecure-Requests" not in headers:
        return None
    response = show("missing")
    response.status_code = 404
    return response


blueprint.add("GET", "/static/<path:filename>", static_file)
for _view, _path in PATHS.items():
    blueprint.add("GET", _path, partial(show, _view))
