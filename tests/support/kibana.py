"""A loopback server that answers the saved objects import as Kibana's API reference says."""

import json
import threading
from contextlib import contextmanager

from werkzeug import Request, Response
from werkzeug.serving import make_server

STARTING = ("Kibana server is not ready yet", 503)


class Kibana:
    def __init__(self, authorization=None, base_path="", at_first=()):
        self.authorization = authorization
        self.base_path = base_path
        self.at_first = list(at_first)  # The text and status of replies that come before its own
        self.known_types = {"index-pattern", "lens", "dashboard"}
        self.objects = {}
        self.new_ids = {}  # Of the objects whose ids another space has
        self.url = None

    def answer(self, request):
        request.get_data()
        if self.at_first:
            return Response(*self.at_first.pop(0))
        if (request.method, request.path) != (
            "POST",
            f"{self.base_path}/api/saved_objects/_import",
        ):
            return _error(404, "Not Found")
        if self.authorization and request.headers.get("Authorization") != self.authorization:
            return _error(401, "Unauthorized")
        if "kbn-xsrf" not in request.headers:
            return _error(400, "Request must contain a kbn-xsrf header.")
        if not request.files["file"].filename.endswith(".ndjson"):
            return _error(400, "Invalid file extension")
        sent = {(o["type"], o["id"]): o for o in map(json.loads, request.files["file"])}
        errors = [
            {"type": key[0], "id": key[1], "error": {"type": problem}}
            for key in sent
            if (problem := self._problem(key, sent, request.args.get("overwrite") == "true"))
        ]
        if errors:
            return _json({"success": False, "successCount": 0, "errors": errors})
        self.objects |= sent
        results = [
            {"type": kind, "id": key}
            | ({"destinationId": self.new_ids[key]} if key in self.new_ids else {})
            for kind, key in sent
        ]
        return _json({"success": True, "successCount": len(sent), "successResults": results})

    def _problem(self, key, sent, overwrite):
        if key[0] not in self.known_types:
            return "unsupported_type"
        if key in self.objects and not overwrite:
            return "conflict"
        references = {(entry["type"], entry["id"]) for entry in sent[key]["references"]}
        return None if references <= {*sent, *self.objects} else "missing_references"


@contextmanager
def running_kibana(**options):
    kibana = Kibana(**options)
    server = make_server("127.0.0.1", 0, Request.application(kibana.answer))
    kibana.url = f"http://127.0.0.1:{server.port}{kibana.base_path}"
    thread = threading.Thread(target=server.serve_forever, args=(0.02,))
    thread.start()
    try:
        yield kibana
    finally:
        server.shutdown()
        thread.join()


def _json(body, status=200):
    return Response(json.dumps(body), status, mimetype="application/json")


def _error(status, message):
    return _json({"statusCode": status, "message": message}, status)
