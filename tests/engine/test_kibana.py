import json
from base64 import b64encode

import pytest

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.kibana import import_objects, saved_objects
from tests.support.corpora import STARTER
from tests.support.kibana import STARTING, running_kibana
from tests.support.sites import Sites, page

BASIC = "Basic " + b64encode(b"ann:secret").decode()


def of_type(kind):
    return {entry["id"]: entry for entry in saved_objects() if entry["type"] == kind}


def columns_of(chart):
    return chart["attributes"]["state"]["datasourceStates"]["formBased"]["layers"]["main"][
        "columns"
    ]


def failure(url):
    with pytest.raises(ClassificoogleError) as caught:
        import_objects(url)
    return caught.value


@pytest.fixture(scope="module")
def live(module_engine, cli, tmp_path_factory):
    """An engine with a corpus that was loaded, crawled into and trained on."""
    cli("load", "shop", STARTER)
    links = tmp_path_factory.mktemp("links") / "links.csv"
    with Sites() as sites:
        site = sites.add({"/": page("Robot arms", "Servos and grippers for a first robot arm.")})
        links.write_text(f"url,category\n{site.url('/')},Robotics\n{site.url('/gone')},Robotics\n")
        cli("crawl", "shop", links, "--allow-private-urls")
    cli("train", "shop", "--method", "centroid")
    module_engine.refresh(f"{module_engine.prefix}-*")
    return module_engine


def test_each_index_of_a_corpus_has_its_own_data_view(live):
    views = [view["attributes"] for view in of_type("index-pattern").values()]
    matched = [
        name for view in views for name in live.client.indices.get_alias(index=view["title"])
    ]
    assert len(views) == 8
    assert sorted(matched) == sorted(live.client.indices.get_alias(index=f"{live.prefix}-*-shop"))
    (hiding,) = (view for view in views if "sourceFilters" in view)
    index = Corpus.open(live, "shop").index
    mapped = live.client.indices.get_mapping(index=index)[index]["mappings"]["properties"]
    assert {entry["value"] for entry in json.loads(hiding["sourceFilters"])} <= set(mapped)


def test_every_field_of_a_chart_is_mapped_for_its_use_and_has_values(live):
    views, checked = of_type("index-pattern"), set()
    for chart in of_type("lens").values():
        (reference,) = chart["references"]
        pattern = views[reference["id"]]["attributes"]["title"]
        for column in columns_of(chart).values():
            field = column["sourceField"]
            if field == "___records___":  # Lens's name for the count of documents
                continue
            kind = {"terms": "keyword", "range": "float"}[column["operationType"]]
            reply = live.client.perform_request("GET", f"/{pattern}/_field_caps?fields={field}")
            assert reply["fields"][field][kind]["aggregatable"], field
            assert live.client.count(index=pattern, query={"exists": {"field": field}})["count"]
            checked.add(field)
    assert checked >= {"category", "outcome", "predicted.category", "predicted.confidence"}


def test_the_dashboard_shows_every_chart_and_each_draws_its_own_columns():
    charts = of_type("lens")
    (dashboard,) = of_type("dashboard").values()
    references = {entry["name"]: entry["id"] for entry in dashboard["references"]}
    panels = json.loads(dashboard["attributes"]["panelsJSON"])
    assert {references[f"{p['panelIndex']}:{p['panelRefName']}"] for p in panels} == set(charts)
    for chart in charts.values():
        drawing = chart["attributes"]["state"]["visualization"]
        (layer,) = drawing.get("layers", [drawing])
        drawn = [value for key, value in layer.items() if key.endswith("Accessor")]
        assert {*drawn, *layer.get("accessors", [])} == set(columns_of(chart))
        assert chart["references"][0]["name"] == f"indexpattern-datasource-layer-{layer['layerId']}"


def test_the_command_imports_again_and_again_and_prefixes_do_not_clash(cli):
    with running_kibana(base_path="/s/research") as kibana:
        for prefix in ("", "", "staging"):
            done = cli("kibana", kibana.url + "/", env={"CLASSIFICOOGLE_PREFIX": prefix})
    assert done.stdout == f"{kibana.url}/app/dashboards#/view/staging-dashboard\n"
    attributes = [entry["attributes"] for entry in kibana.objects.values()]
    assert len({entry.get("name", entry["title"]) for entry in attributes}) == 2 * len(
        saved_objects()
    )
    assert (
        kibana.objects["index-pattern", "staging-pages"]["attributes"]["title"] == "staging-pages-*"
    )


@pytest.mark.parametrize(
    ("given", "expected"),
    [({"API_KEY": "a2V5"}, "ApiKey a2V5"), ({"USERNAME": "ann", "PASSWORD": "secret"}, BASIC)],
)
def test_it_signs_in_with_the_engines_credentials(monkeypatch, given, expected):
    for name in ("API_KEY", "USERNAME", "PASSWORD"):
        monkeypatch.delenv(f"CLASSIFICOOGLE_ES_{name}", raising=False)
    with running_kibana(authorization=expected) as kibana:
        assert "CLASSIFICOOGLE_ES_API_KEY" in failure(kibana.url).message
        for name, value in given.items():
            monkeypatch.setenv(f"CLASSIFICOOGLE_ES_{name}", value)
        import_objects(kibana.url)
    assert len(kibana.objects) == len(saved_objects())


def test_in_a_second_space_the_address_has_the_dashboard_s_new_id():
    with running_kibana(base_path="/s/research") as kibana:
        kibana.new_ids = {each["id"]: f"new-{each['type']}" for each in saved_objects()}
        assert import_objects(kibana.url) == f"{kibana.url}/app/dashboards#/view/new-dashboard"


def test_a_password_in_the_address_is_never_shown():
    with running_kibana(authorization=BASIC) as kibana:
        assert "hunter2" not in failure(kibana.url.replace("//", "//ann:hunter2@")).message


def test_refused_objects_are_an_error_though_the_status_is_200():
    with running_kibana() as kibana:
        kibana.known_types.remove("dashboard")
        error = failure(kibana.url)
    assert error.code == "kibana_error"
    assert "-dashboard (unsupported_type)" in error.message


def test_a_kibana_that_is_starting_or_stopped_is_unavailable():
    with running_kibana(at_first=[STARTING]) as kibana:
        assert failure(kibana.url).code == "kibana_unavailable"
    with Sites() as sites:
        assert failure(sites.dead_url()).code == "kibana_unavailable"


def test_an_address_that_is_not_kibanas_is_named():
    assert failure("not an address").code == "bad_url"
    with running_kibana(at_first=[(page("Another site"), 200)]) as kibana:
        assert failure(kibana.url).code == "kibana_error"
        assert "base path" in failure(kibana.url + "/app/home").message
