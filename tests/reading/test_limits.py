import subprocess
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.reading import lexbor, limits
from classificoogle.reading.reader import read_page

# In a process of its own, so that a crash or a lack of memory is a failure of one test.
UNDER_A_CAP = """
import resource
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.reading import limits
from classificoogle.reading.page import read_page
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
def numbered(pattern, count):
    return "".join(pattern % n for n in range(count))
def outcome(html):
    try:
        return read_page(html).body[:4]
    except ClassificoogleError as error:
        return error.code
"""


def run_capped(code):
    done = subprocess.run(
        [sys.executable, "-c", UNDER_A_CAP + code], capture_output=True, text=True, timeout=200
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def refusal(html, text=None):
    with pytest.raises(ClassificoogleError) as caught:
        read_page(html, text)
    assert caught.value.code == "too_large"
    return caught.value.message


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak of memory from /proc")
@pytest.mark.parametrize(
    "page",
    [
        "numbered('<font size=%d>x', 50_000)",
        "'<div>' * 1_000_000",
        "'<p ' + numbered('a%d=1 ', 100_000) + '>x'",
        "'<p>' + numbered('<b a=%d>', 1000) + '<p>x' * 1500",
        "'<p><b a=' + 'x' * 5_000_000 + '>' + '<p>x' * 100_000",
        "'<p><b ' + numbered('a%d ', 3000) + '>' + '<p>x' * 100_000",
        "'<p>x' * 2_500_000",
    ],
)
def test_costly_pages_are_refused_in_bounded_memory(page):
    peak = "open('/proc/self/status').read().split('VmHWM:')[1].split()[0]"
    code, kilobytes = run_capped(f"print(outcome({page}), {peak})").split()
    assert code == "too_large"
    assert int(kilobytes) < 400_000


@pytest.mark.parametrize(
    "page",
    [
        "'<select>' + '<option>word' * 30_000",
        "numbered('<font size=%d>word ', 2500)",
        "'<div><b>word ' * 2000",
        "numbered('<p><font size=3><b>word %d', 1000)",
        "'<b>word</b>' * 100_000",
        "'<p>words of an ordinary paragraph, of which there are very many</p>' * 100_000",
    ],
)
def test_sloppy_and_long_pages_are_read(page):
    assert run_capped(f"print(outcome({page}))") == "word"


def test_memory_may_run_out_at_any_tag_without_a_crash():
    # The comments shift the point at which the allowance ends through all that follows them.
    code = """
limits.MAX_SUDDEN_BYTES = 0
tags = '<template a=1>x</template><table>y<td><svg><a b=2>z</svg></table><select><option></select>'
print({outcome('<!>' * n + tags * 3 + '<br>' * 1000) for n in range(300, 900)})
print({outcome('<br>' * m + '<!>' * n + '<TEMPLATE></template>' * 900 + 'word')
       for m in range(3) for n in range(5)})
"""
    assert run_capped(code).splitlines() == ["{'too_large'}", "{'word'}"]


def test_the_size_limit_holds_for_bytes_str_and_text():
    most = "é" * (limits.MAX_PAGE_BYTES // 2)
    assert read_page(most).body == most
    assert "10 MiB" in refusal(most + "x")
    assert "10 MiB" in refusal(most.encode() + b"x")
    assert "10 MiB" in refusal(None, most + "x")


def test_the_depth_limit_is_the_stated_one():
    within = "<span>" * (limits.MAX_DEPTH - 2)  # Inside html and body.
    assert read_page(within + "word").body == "word"
    assert "nested" in refusal(within + "<span>word")


def test_time_spent_waiting_does_not_count(monkeypatch):

    feed = lexbor._feed
    monkeypatch.setattr(limits, "MAX_PARSE_SECONDS", 0.1)
    monkeypatch.setattr(lexbor, "_feed", lambda *arguments: time.sleep(0.1) or feed(*arguments))
    assert read_page("word " * 10_000).body.startswith("word")


PARTS = st.sampled_from(
    [
        *("<template>", "</template>", "<script>", "</script>", "<!--", "-->", "<table>", "<pre>"),
        *("<a href='x>y'>", "<title>", "</title>", "<svg>", "<![CDATA[", "]]>", "<!DOCTYPE html>"),
        *("&notin;", "&not", "&#x41;", "\r\n", "\r", "é機", "word ", "<", "</", "\0", "<?x y?>"),
    ]
)


@given(st.lists(PARTS, min_size=5, max_size=30), st.integers(9, 20))
def test_where_the_pieces_end_does_not_change_the_tree(parts, size):
    html = "".join(parts).encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lexbor, "_PIECE", size)
        assert lexbor.parse_within_limits(html).html == LexborHTMLParser(html, scripting=True).html
