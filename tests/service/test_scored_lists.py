"""A list or a corpus that the service classifies with a model of scores."""

import csv

import pytest

from classificoogle.context import Context
from classificoogle.workflows.models import import_model
from tests.support.jobs import rows, start_list, upload
from tests.support.pages import loaded
from tests.support.scores import scored_model, scored_pages, scored_text
from tests.support.service import running_service


def sheet(service, job, name):
    text = service.get(f"/jobs/{job['id']}/files/{name}").text
    return list(csv.DictReader(text.splitlines()))


def test_rows_sheets_and_totals_have_scores(engine):
    import_model(Context(), model := scored_model())
    loaded(engine, pages := scored_pages(3))
    texts = [scored_text(score, 0) for score in (1, 4)]
    with running_service() as service:
        listed = upload(
            service, "\n".join(["text,score", *(f"{t},9" for t in texts), ",9"]), "a.csv"
        )
        job = service.finished(start_list(service, model="quality", upload=listed))
        found, table = rows(service, job), sheet(service, job, "labelled.csv")
        export = service.finished(service.post("/corpora/pages/export", json={}))
        labels = sheet(service, export, "labels.csv")
    low, high = (model.classify(text=text).score for text in texts)
    assert [row["score"] for row in found] == [low, high, None]
    assert job["result"]["categories"] == []
    assert job["result"]["scores"] == pytest.approx(
        {"least": low, "mean": (low + high) / 2, "most": high}
    )
    assert list(table[0])[:4] == ["text", "score", "predicted_score", "uncertain"]
    given = {page.id: page.score for page in pages}
    for column in ("loaded_as", "final_score"):
        assert {row["id"]: float(row[column]) for row in labels} == given
