"""How the reader's words differ from those in lexbor's tree, by kind."""

import random
import re
from collections import Counter

from classificoogle.reading.decoding.encoding import to_utf8
from classificoogle.reading.reader import read_html
from classificoogle.reading.scanning.scanner import scan
from tests.support.reference_reader import ReferencePage, variant_counts

KINDS = (
    SAME := "same words and weights",
    WEIGHTS := "same words, other weights",
    BOUNDARIES := "same letters, other word boundaries",
    STAND_IN := "stand-in text",
    SHADOW := "shadow DOM",
    FRAMESET := "noframes text",
    UNCLOSED := "unclosed comment or title",
    XHTML := "self-closed tag",
    MISNESTED := "misnested around hidden content",
    UNEXPLAINED := "unexplained",
)
_SELF_CLOSED = re.compile(r"<(?:script|style|title|textarea|iframe|noscript)\b[^<>]*/>", re.I)
_TEXTS = ["ro", "Bot", "kit ", " arm", " ", "\n", "é", "4", "&amp;", "&shy;", "&nbsp;", "&notit;"]
_TEXTS += ["&#x41", "&#150;", "\xa0", "\xad", "機", "<", "a<1", "\0", "</>", "&"]
_ODDMENTS = ["<br>", "<wbr>", "<img alt='>'>", "<!-- c -->", "<?x?>", "<hr>", "<meta name=x>"]
_ODDMENTS += ["<script>no</script>", "<script><!--<script></script>--></script>", "<!-->"]
_ODDMENTS += ["<style>p</style>", "<textarea><b>t</textarea>", "<noscript>n</noscript>"]
_TAGS = "a b strong em font span x-y div p section h1 h2 h3 ul li dl dd table tr td th caption"
_TAGS += " button form object select option svg template"


def difference(html):
    source = to_utf8(html).decode(errors="replace")
    document, reference = read_html(source), ReferencePage(source)
    ours, theirs = document.body, reference.body
    if Counter(ours.split()) == Counter(theirs.split()):
        return SAME if variant_counts(document, "1") == reference.variant("1") else WEIGHTS
    if Counter(ours.replace(" ", "")) == Counter(theirs.replace(" ", "")):
        return BOUNDARIES
    if scan(document.source).text != document.text:
        return STAND_IN
    if "shadowrootmode" in source:
        return SHADOW
    lower = source.lower()
    if reference.tree.css_first("frameset") or ("<frameset" in lower and "<noframes" in lower):
        return FRAMESET
    if not theirs and (
        "<!--" in lower.rpartition("-->")[2] or not re.search(r"</title[\s/>]", lower)
    ):
        return UNCLOSED
    if _SELF_CLOSED.search(source):
        return XHTML
    return MISNESTED if re.search("<(?:svg|template|datalist|rt)", lower) else UNEXPLAINED


def tag_soup(seed):
    """Up to 40 pieces, with tags opened and closed at random."""
    rng = random.Random(seed)

    def piece():
        kind = rng.choices(["text", "tag", "oddment"], [4, 5, 1])[0]
        if kind == "tag":
            return f"<{rng.choice(['', '', '/'])}{rng.choice(_TAGS.split())}>"
        return rng.choice(_TEXTS if kind == "text" else _ODDMENTS)

    return "<title>Robot kits</title>so" + "".join(piece() for _ in range(rng.randint(5, 40)))
