"""The indices that a corpus was loaded from."""

import json
import re
from dataclasses import asdict, dataclass

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.engine.connection.client import Engine, Json
from classificoogle.engine.connection.cluster import Cluster
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.external.fields import Fields
from classificoogle.engine.external.index import (
    EVERYTHING,
    ExternalIndex,
    connect_to_source,
    narrowed,
    parse_query,
)
from classificoogle.runtime import settings

FORMAT = 1


@dataclass(frozen=True, slots=True)
class Origin:
    """How an index was last loaded by these fields. Credentials come from the settings."""

    name: str
    fields: Fields
    query: str | None
    # As `source_cluster` gave it.
    cluster: str | None

    def __str__(self) -> str:
        where = f" at {self.cluster}" if self.cluster else ""
        return f"{self.name}{where}" + (f" ({self.query})" if self.query else "")

    @property
    def scope(self) -> Json:
        """The documents that the load would take if they had a label."""
        return _as_if_set(parse_query(self.query), self.fields.label_path)

    def leaves_out_unlabelled(self, index: ExternalIndex) -> bool:
        """Whether there are documents without a label, and none of them is in its `scope`."""
        path = self.fields.label_path
        bare = {"bool": {"must_not": {"exists": {"field": path}}}}
        return bool(path and index.count(bare)) and not index.count(narrowed(self.scope, bare))

    def open(self, own: Engine) -> ExternalIndex:
        if self.cluster not in (None, source_cluster()):
            raise ClassificoogleError(
                "bad_setting", f"Set {settings.PREFIX}SOURCE_ES_URL to that cluster."
            )
        return ExternalIndex(connect_to_source() if self.cluster else own, self.name)


def _as_if_set(query: Json, path: str) -> Json:
    """Without a plain demand that this field has a value. Whatever else it asks for stays."""
    name = rf"{re.escape(path)}(?:\.keyword)?"
    match query:
        case {"exists": {"field": str(field)}} if re.fullmatch(name, field):
            return EVERYTHING
        case {"query_string": {"query": str(text)} as options}:
            demand = rf"(^|\sAND\s+)(?:{name}:\*|_exists_:{name})(?=$|\s+AND\s)"
            return {"query_string": options | {"query": re.sub(demand, r"\1*:*", text.strip())}}
        case {"bool": dict(clauses)}:
            required = {
                kind: [_as_if_set(it, path) for it in (each if isinstance(each, list) else [each])]
                for kind, each in clauses.items()
                if kind in ("filter", "must")
            }
            return {"bool": clauses | required}
    return query


def source_cluster() -> str | None:
    """The address in the SOURCE_ES settings. None stands for our own engine."""
    return str(cluster) if (cluster := Cluster.from_settings("SOURCE_ES")) else None


def origins_of(corpus: Corpus) -> list[Origin]:
    """The latest load last."""
    stored = json.loads(corpus.origins or "null") or {"format": FORMAT, "indices": []}
    if stored["format"] > FORMAT:
        raise ClassificoogleError(
            "unsupported_format",
            f"A later release has recorded the indices of {corpus.name}. Upgrade Classificoogle.",
        )
    return [Origin(**each | {"fields": Fields(**each["fields"])}) for each in stored["indices"]]


def remember(corpus: Corpus, origin: Origin) -> None:
    """In the place of any earlier load of that name by the same fields."""
    same = origin.name, origin.fields.paths
    origins = [*(it for it in origins_of(corpus) if (it.name, it.fields.paths) != same), origin]
    corpus.configure(origins=json.dumps({"format": FORMAT, "indices": list(map(asdict, origins))}))
