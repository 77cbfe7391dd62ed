"""The Flask app of one worker."""

from flask import Flask, request

from classificoogle.service import search
from classificoogle.service.http.middleware import Middleware
from classificoogle.service.http.problems import answer_error
from classificoogle.service.routes import (
    classify,
    corpora,
    groups,
    health,
    jobs,
    models,
    review,
    teacher,
    uploads,
    versions,
)
from classificoogle.service.routes.operations import operation_of
from classificoogle.service.serving.state import Service
from classificoogle.service.web import pages


def create_app(state: Service) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.url_map.merge_slashes = False  # A problem document, not a redirect in HTML.
    app.extensions["classificoogle"] = state
    api = (classify, uploads, groups, teacher, jobs, models, versions, corpora, review)
    for routes in (*api, search, health, pages):
        app.register_blueprint(routes.blueprint)
    app.register_error_handler(Exception, answer_error)
    app.register_error_handler(404, lambda error: pages.not_found() or answer_error(error))

    @app.before_request
    def admit() -> None:
        environ, rule = request.environ, request.url_rule
        if rule is None:
            return
        environ["classificoogle.record"]["route"] = rule.rule
        if operation := operation_of(app.view_functions[rule.endpoint]):
            if not operation.public:
                state.access.check(environ, operation.changes, operation.any_local_user)
        # The web pages hold no data, and must open under any name to ask for the token.
        elif request.blueprint != pages.blueprint.name:
            state.access.check(environ)

    app.wsgi_app = Middleware(app.wsgi_app, state.metrics)  # type: ignore[method-assign]
    return app
