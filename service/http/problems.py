"""Errors as RFC 9457 problem documents, each with a stable `code`."""

import logging
from collections.abc import Sequence
from http import HTTPStatus

import orjson
from pydantic import ValidationError
from werkzeug import Response
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.service.http.logs import write_line
from classificoogle.service.http.middleware import HEADERS, new_request_id
from classificoogle.service.http.routing import request

MEDIA_TYPE = "application/problem+json"

# Any other code is a 422: the request was understood, but its page could not be fetched or read,
# or its corpus cannot do what was asked. That keeps 5xx for trouble that an operator can mend.
STATUSES = {
    "bad_name": 400,
    "bad_request": 400,
    "model_required": 400,
    "bad_token": 401,
    "token_required": 401,
    "bad_host": 403,
    "cross_site": 403,
    "corpus_not_found": 404,
    "file_not_found": 404,
    "job_not_found": 404,
    "upload_not_found": 404,
    "model_not_found": 404,
    "not_found": 404,
    "page_not_found": 404,
    "category_not_found": 404,
    "method_not_allowed": 405,
    "corpus_in_use": 409,
    "job_state": 409,
    "label_changed": 409,
    "model_in_use": 409,
    "no_engine": 409,
    "no_provider": 409,
    "no_teacher": 409,
    "training_in_progress": 409,
    "version_changed": 409,
    "too_large": 413,
    "unsupported_media_type": 415,
    "provider_rate_limited": 429,
    "too_many_jobs": 429,
    "internal_error": 500,
    "provider_error": 502,
    "busy": 503,
    "cannot_write": 503,
    "engine_busy": 503,
    "engine_error": 503,
    "engine_forbidden": 503,
    "engine_read_only": 503,
    "engine_tls": 503,
    "engine_unauthorized": 503,
    "engine_unavailable": 503,
    "no_browser": 503,
    "not_ready": 503,
}

_LIMITS = ("min_length", "max_length", "ge", "le")
_log = logging.getLogger(__name__)


class InvalidRequestError(ClassificoogleError):
    """It does not fit its schema. `errors` lets a client say so in the words of its own form."""

    def __init__(self, error: ValidationError) -> None:
        self.errors: list[object] = []
        sentences = []
        for fault in error.errors(include_input=False)[:5]:
            field = ".".join(str(part)[:100] for part in fault["loc"]) or "body"
            limit = next((v for key, v in fault.get("ctx", {}).items() if key in _LIMITS), None)
            self.errors.append({"field": field, "rule": fault["type"], "limit": limit})
            is_object = fault["type"] == "model_type"
            sentences.append(
                "Expected a JSON object." if is_object else f"{field[:100]}: {fault['msg']}."
            )
        super().__init__("bad_request", " ".join(sentences))


def problem_document(
    code: str, detail: str, request_id: str, status: int, errors: Sequence[object] = ()
) -> bytes:
    return orjson.dumps(
        {
            "type": "about:blank",
            "title": HTTPStatus(status).phrase,
            "status": status,
            "detail": detail.encode(errors="replace").decode(),  # It may quote half a character.
            "code": code,
            "request_id": request_id,
        }
        | ({"errors": errors} if errors else {})
    )


def answer_error(error: Exception) -> Response:
    """The answer to any exception."""
    known = _explain(error)
    status = STATUSES.get(known.code, 422)
    record = request.environ["classificoogle.record"]
    record["code"] = known.code
    errors = known.errors if isinstance(known, InvalidRequestError) else ()
    document = problem_document(known.code, known.message, record["request_id"], status, errors)
    response = Response(document, status, content_type=MEDIA_TYPE)
    if isinstance(error, MethodNotAllowed):
        response.headers["Allow"] = ", ".join(sorted(error.valid_methods or ()))
    elif status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    elif status == 503:
        response.headers["Retry-After"] = "1"
    return response


def problem_outside_app(code: str, detail: str) -> tuple[int, dict[str, str], bytes]:
    """The status, headers and body for a request that the server refuses by itself."""
    request_id, status = new_request_id(), STATUSES[code]
    write_line("warning", detail, {"request_id": request_id, "code": code, "status": status})
    headers = HEADERS | {"Content-Type": MEDIA_TYPE, "X-Request-Id": request_id}
    if status == 503:
        headers["Retry-After"] = "1"
    return status, headers, problem_document(code, detail, request_id, status)


def _explain(error: Exception) -> ClassificoogleError:
    if isinstance(error, ClassificoogleError):
        return error
    status = error.code if isinstance(error, HTTPException) else None
    if status == 404:
        return ClassificoogleError("not_found", "No such route. /openapi.json lists them all.")
    if status == 405:
        return ClassificoogleError(
            "method_not_allowed", f"This route does not take {request.method}: see Allow."
        )
    if status is not None and status < 500:
        return ClassificoogleError("bad_request", "The request is malformed or was cut short.")
    request_id = request.environ["classificoogle.record"]["request_id"]
    _log.error("A request failed.", exc_info=error, extra={"request_id": request_id})
    return ClassificoogleError(
        "internal_error", f"The service failed. Its log has the cause under {request_id}."
    )
