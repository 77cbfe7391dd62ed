"""The web pages. They hold no data: their scripts get it from the REST API."""

from flask import Blueprint, Response, render_template, request

from classificoogle.runtime.settings import flag, most_upload_bytes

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

blueprint = Blueprint("pages", __name__, static_folder="static", template_folder="templates")


def show(view: str) -> Response:
    # Relative addresses also work under a reverse proxy's path.
    root = "../" * (request.path.count("/") - 1) or "./"
    page = render_template(
        f"{view}.html",
        view=view,
        root=root,
        most_upload_bytes=most_upload_bytes(),
        renders=flag("RENDER"),
    )
    return Response(page, headers={"Content-Security-Policy": POLICY})


def not_found() -> Response | None:
    """For a person who has opened an unknown address. Programs get a problem document."""
    headers = request.headers
    # Browsers leave Sec-Fetch-Dest out on plain HTTP to another machine.
    if headers.get("Sec-Fetch-Dest") != "document" and "Upgrade-Insecure-Requests" not in headers:
        return None
    response = show("missing")
    response.status_code = 404
    return response


for _view, _path in PATHS.items():
    blueprint.add_url_rule(_path, view_func=show, defaults={"view": _view})
