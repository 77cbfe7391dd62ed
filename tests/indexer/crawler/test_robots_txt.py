import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from classificoogle.indexer.crawler.robots_txt import MAX_ROBOTS_BYTES, Rule, read_group

CLOSED = "User-agent: *\nDisallow: /\n"


def group(text):
    return read_group(text.encode(), "Classificoogle")


@pytest.mark.parametrize("between", ["Crawl-delay: 1", "Sitemap: /map", "Noindex: /x", "", "# hi"])
@pytest.mark.parametrize("agents", [("Classificoogle", "other"), ("other", "*"), ("*", "other")])
def test_no_line_but_a_rule_ends_a_group(agents, between):
    text = f"User-agent: {agents[0]}\n{between}\nUser-agent: {agents[1]}\nDisallow: /a"
    assert not group(text).allows("/a")


def test_an_empty_rule_ends_a_group_and_groups_of_one_crawler_add_up():
    assert group("User-agent: *\nDisallow:\nUser-agent: other\nDisallow: /").allows("/a")
    assert group(f"User-agent: Classificoogle\nDisallow:\n{CLOSED}").allows("/a")
    twice = group("User-agent: *\nDisallow: /a\nUser-agent: *\nDisallow: /b")
    assert [twice.allows(path) for path in ("/a", "/b", "/c")] == [False, False, True]


@pytest.mark.parametrize(
    ("agent", "is_us"),
    [
        ("classificoogle", True),
        ("Classificoogle/1.0", True),
        ("CLASSIFICOOGLE (web page classifier)", True),
        ("class", False),
        ("Classificoogle-Images", False),
        ("Classificoogle2", False),
        ("*bot", False),
        ("", False),
    ],
)
def test_only_the_whole_product_token_names_us(agent, is_us):
    assert group(f"User-agent: {agent}\nAllow: /\n{CLOSED}").allows("/") == is_us


@pytest.mark.parametrize(
    ("rules", "path", "is_allowed"),
    [
        ("Disallow: /d/|Allow: /d/index.html", "/d/", False),
        ("Disallow: /d/|Allow: /d/index.html", "/d/index.html", True),
        ("Allow: /d|Disallow: /d/x", "/d/x", False),
        ("Disallow: /d|Allow: /d", "/d", True),
        ("Disallow: /", "/robots.txt", True),
        ("Disallow: /A", "/a", True),
        ("Disallow: /*.gif$", "/a.gif?b", True),
        ("Disallow: /*?", "/a?b", False),
        ("Disallow: /*?", "/a%3Fb", True),
        ("Disallow: /ツ", "/%E3%83%84", False),
        ("Disallow: /%e3%83%84", "/%E3%83%84", False),
        ("Disallow: /%62%61%7A", "/baz", False),
        ("Disallow: /a%2fb", "/a/b", True),
        ("Disallow: /a%2fb", "/a%2Fb", False),
        ("Disallow: /a-%2A.html", "/a-*.html", False),
        ("Disallow: /a-%2A.html", "/a-b.html", True),
        ("Disallow: /a$b", "/a$b", False),
        ("  dissallow /a # why", "/a", False),
        ("Disallowed: /a", "/a", True),
        (f"Disallow: /{'*a' * 200}b", f"/{'a' * 5000}", True),
    ],
)
def test_the_longest_matching_rule_counts(rules, path, is_allowed):
    assert group("\ufeffUser-agent: *\n" + rules.replace("|", "\n")).allows(path) == is_allowed


@given(st.text("ab*", max_size=6), st.booleans(), st.text("ab", max_size=8))
def test_wildcards_match_as_a_regular_expression_does(pattern, is_anchored, path):
    pattern += "$" * is_anchored
    expected = re.match(pattern.replace("*", ".*"), path) is not None
    assert Rule.of(pattern.encode(), False).matches(path.encode()) == expected


@pytest.mark.parametrize("end", ["\r", "\n", "\r\n"])
def test_a_long_file_keeps_its_whole_rules_and_loses_the_cut_one(end):
    head = f"User-agent: *{end}Disallow: /a{end}#"
    cut = f"{end}Disallow: "
    found = group(f"{head.ljust(MAX_ROBOTS_BYTES - len(cut), '-')}{cut}/private{end}")
    assert (found.allows("/a"), found.allows("/b")) == (False, True)


def test_a_delay_is_for_the_crawlers_that_are_named_above_it():
    assert group(f"User-agent: other\nCrawl-delay: 9\n{CLOSED}").delay == 0
    assert group(f"{CLOSED}Crawl-delay: nan\nCrawl-delay: soon\nCrawl-delay: 2.5").delay == 2.5
