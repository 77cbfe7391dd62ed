"""Bookmarks, sitemaps, block lists and fastText's files: one record for each entry."""

import gzip

import pytest

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.indexer.sources import Columns, read_links, read_pages, read_records
from tests.support.readers import links, refusal
from tests.support.sources import brief

BOOKMARKS = """<!DOCTYPE NETSCAPE-Bookmark-file-1>
<!-- Made by a browser. <A HREF="http://no.test/"> -->
<TITLE>Bookmarks</TITLE><H1>Bookmarks</H1>
<DL><p>
  <DT><H3 PERSONAL_TOOLBAR_FOLDER="true">Lesezeichenleiste</H3>
  <DL><p>
    <DT><A HREF="http://a.test/?x=1&amp;y=2&copy=3" ICON="data:image/png;base64,AA">Loose</A>
    <DT><H3 ADD_DATE="1">Food &amp; drink</H3>
    <DD>What we cook
    <DL><p>
      <DT><H3>Bread</H3>
      <DL><p><DT><a href='http://b.test/'>Rye</a></DL><p>
      <DT><A HREF="http://c.test/">Soup</A>
      <DT><A HREF="javascript:if(a>b)go()">A bookmarklet</A>
    </DL><p>
  </DL><p>
  <DT><H3>Garden</H3>
  <DL><p><DT><A HREF="http://d.test/">Roses</A></DL><p>
</DL><p>
"""
SITEMAP = """<?xml version="1.0" encoding="UTF-8"?><?xml-stylesheet href="a.xsl"?>
<!-- Made by <b>a plugin</b> -->
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
<url><loc>http://a.test/?x=1&amp;y=2</loc><image:loc>http://a.test/a.png</image:loc></url>
<!-- <url><loc>http://a.test/old</loc></url> -->
<url><loc>
  <![CDATA[http://a.test/b?x&y]]>
</loc></url>
<url><loc>http://a.test/c</loc></url>
</urlset>"""
URLS = [("http://a.test/?x=1&y=2",), ("http://a.test/b?x&y",), ("http://a.test/c",)]


def written(folder, name, content):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def to_classify(path):
    return brief((record.entry for record in read_records(path)), "url")


def test_the_folders_of_bookmarks_are_categories(tmp_path):
    path = written(tmp_path, "bookmarks.html", BOOKMARKS)

    assert brief(read_links(path), "url", "category") == [
        ("http://a.test/?x=1&y=2&copy=3", None),
        *(("http://b.test/", "Food & drink"), ("http://c.test/", "Food & drink"), "bad_url"),
        ("http://d.test/", "Garden"),
    ]
    assert list(read_links(path, Columns(nested_folders=True)))[1].label == "Food & drink > Bread"
    assert list(read_records(path))[1].cells == ("http://b.test/", "Rye", "Food & drink/Bread")


def test_a_sitemap_gives_its_pages_and_not_their_images(tmp_path):
    path = written(tmp_path, "sitemap.xml.gz", gzip.compress(SITEMAP.encode()))

    assert brief(read_links(path), "url") == to_classify(path) == URLS
    assert to_classify(written(tmp_path, "cut.xml", SITEMAP[:-25])) == [*URLS[:2], "damaged_source"]


@pytest.mark.parametrize(
    ("name", "content", "read", "remedy"),
    [
        ("a.html", BOOKMARKS, read_pages, "classificoogle crawl"),
        ("a.xml", SITEMAP, read_pages, "classificoogle crawl"),
        ("a.xml", SITEMAP.replace("urlset", "sitemapindex"), read_links, "index of sitemaps"),
        ("lists/news/domains", "a.test", read_pages, "classificoogle crawl"),
    ],
    ids=range(4),
)
def test_a_list_is_never_one_page(tmp_path, name, content, read, remedy):
    written(tmp_path, name, content)

    with pytest.raises(ClassificoogleError, match=remedy):
        list(read(tmp_path / name.partition("/")[0]))


def test_the_folders_of_a_block_list_are_categories(tmp_path):
    written(tmp_path, "BL/README", "About")
    written(tmp_path, "BL/hobby/pets/domains", "# Checked\n.a.test\n\nb.test\n")
    written(tmp_path, "BL/news/urls", "c.test/news\n")
    written(tmp_path, "BL/news/usage", "black\n")
    (tmp_path / "BL/press").symlink_to("news")
    expected = [("a.test", "hobby"), ("b.test", "hobby"), ("c.test/news", "news")]

    for root in (tmp_path, tmp_path / "BL"):
        assert brief(read_links(root), "url", "category") == expected
    assert next(read_links(tmp_path, Columns(nested_folders=True))).label == "hobby > pets"
    assert to_classify(tmp_path) == [(url,) for url, _ in expected]


def test_a_list_among_saved_pages_does_not_hide_them(tmp_path):
    written(tmp_path, "news/urls", "a.test\n")
    written(tmp_path, "news/a.html", "<p>a")

    assert brief(read_pages(tmp_path), "category") == [("news",), "not_html"]


@pytest.mark.parametrize("name", ["cooking.train", "a.txt", "a.csv"])
def test_fasttext_lines(tmp_path, name):
    lines = [
        "__label__baking __label__bread Rye, or wheat?",
        "__label__2 , a servo",
        '"Prune" them\t__label__garden',
        "no label",
    ]

    assert brief(read_pages(written(tmp_path, name, "\n".join(lines))), "text", "category") == [
        *(("Rye, or wheat?", ("baking", "bread")), ("a servo", "2")),
        *(('"Prune" them', "garden"), ("no label", None)),
    ]


def test_fasttext_lines_may_hold_links(tmp_path):
    path = written(tmp_path, "a.txt", "__label__news a.test\n")

    assert brief(read_links(path), "url", "category") == [("a.test", "news")]


AD_BLOCK_LISTS = {
    "filters": "[Adblock Plus 2.0]\n! Ads, trackers\n||a.test^\n||b.test^$third-party,image\n",
    "bare filters": "||a.test^\r! Later\r||*.b.test^\r\n",
    "wildcards": "# Ads\n*.a.test\nb.test\n",
    "domains": "! Ads; all of them\na.test\nb.test # since May\n",
    "hosts": (
        "# Ads\n127.0.0.1 localhost localhost.localdomain\n255.255.255.255\tbroadcasthost\n"
        "::1 localhost\nfe80::1%lo0 localhost\nff02::1 ip6-allnodes\n0.0.0.0 0.0.0.0\n\n"
        "0.0.0.0 a.test # since May\n127.0.0.1\tb.test\n"
    ),
    "several a line": "0.0.0.0 a.test b.test",
}


@pytest.mark.parametrize("name", ["hosts", "ads.txt", "ads.csv"])
@pytest.mark.parametrize("kind", AD_BLOCK_LISTS)
def test_an_ad_block_list_gives_its_domains(tmp_path, kind, name):
    path = written(tmp_path, name, AD_BLOCK_LISTS[kind])

    assert brief(read_links(path), "url", "category") == [("a.test", None), ("b.test", None)]
    assert to_classify(path) == [("a.test",), ("b.test",)]
    assert "classificoogle crawl" in refusal(read_pages, path)


@pytest.mark.parametrize("rule", ["@@||c.test^", "c.test##.ad", "||c.test/ads.js", "/banner/*"])
def test_a_rule_that_blocks_no_whole_domain_is_reported(tmp_path, rule):
    path = written(tmp_path, "ads.txt", f"||a.test^\n{rule}\n")

    assert to_classify(path) == [("a.test",), "bad_url"]


def test_addresses_with_categories_are_no_hosts_file(tmp_path):
    path = written(tmp_path, "a.txt", "127.0.0.1 Baking\nb.test Garden\n")

    assert links(path) == [("127.0.0.1", "Baking"), ("b.test", "Garden")]


@pytest.mark.parametrize("heading", ["", "Website\n"])
@pytest.mark.parametrize(
    "ending",
    [
        *("Paris,_Texas", "Paris,%20Texas", "0,15,00.html", "@48.8,-2.3,17z/data"),
        *("a;jsessionid=7", ";jsessionid=7", "a/;JSESSIONID=7.node1?b=2"),
    ],
)
@pytest.mark.parametrize("start", ["https://", "www."])
def test_links_that_all_hold_a_separator_stay_whole(tmp_path, heading, start, ending):
    urls = [f"{start}{host}.test/{ending}" for host in "abc"]
    path = written(tmp_path, "pasted.txt", heading + "\n".join(urls))

    assert links(path) == [(url, None) for url in urls]
    assert links(written(tmp_path, "a.txt", f"{urls[0]}\tTowns")) == [(urls[0], "Towns")]


@pytest.mark.parametrize("ending", ["/,+441134960000", "/shop,+441134960000", "/,a.html"])
def test_a_phone_number_or_file_name_is_no_part_of_the_link_before_it(tmp_path, ending):
    lines = [f"https://{host}.test{ending}" for host in "ab"]
    path = written(tmp_path, "a.csv", "\n".join(lines))

    assert to_classify(path) == [(line.partition(",")[0],) for line in lines]
