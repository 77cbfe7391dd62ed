"""Reading the records of format 1, which releases 1.0.0 and 1.1.0 wrote."""

import json

from classificoogle.engine.connection.client import Json

# What their field `kind` has for a training, and for all that are listed.
OLD_TRAINING, OLD_LISTED = ("job",), ("job", "ordered")

_KEPT = ("id", "corpus", "state", "stage", "done", "total", "error", "starts", "created", "updated")
_CHECKPOINT = ("version", "stored_version", "held_back")


def from_format_1(old: Json) -> Json:
    order, result = json.loads(old.get("order") or "{}"), json.loads(old.get("result") or "null")
    arguments = {key: value for key, value in order.items() if key not in ("format", "source")}
    if order.get("source"):
        arguments["source"] = order["source"]
    if old.get("workflow") == "add_pages" and old["state"] == "failed":
        arguments["may_create"] = False  # The record does not say if its corpus was deleted since.
    if old.get("recipe"):
        arguments = {"model": old["name"], "recipe": old["recipe"]}
        result = result and {key: result["info"][key] for key in ("notes", "warnings")}
    elif result:
        result.pop("error", None)
    return {key: old[key] for key in _KEPT if key in old} | {
        "kind": old.get("workflow", "train"),
        "arguments": json.dumps(arguments),
        "lock": old["name"],
        # Only an order has all that it takes to go on.
        "in_foreground": not order,
        "checkpoint": json.dumps({key: old.get(key) for key in _CHECKPOINT}),
        "result": json.dumps(result),
        "process": old["process"],
    }
