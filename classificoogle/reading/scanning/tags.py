"""What each tag does, after https://html.spec.whatwg.org/#parsing-main-inbody"""

from classificoogle.reading import zones as zone

(
    INLINE,  # It does not split a word. All others do, unknown ones included.
    FORMATTING,  # It goes on across the end of a block, so it is counted and not stacked.
    VOID,
    RAW,  # What it holds is not markup.
    HIDDEN,  # What it holds is code, a drawing, or a stand-in for something else.
    SPECIAL,  # The end tag of an ordinary element does not reach past it.
    SCOPE,  # Nor does any other end tag.
    MARKER,  # Formatting that opens within it ends with it.
    CLOSES_P,
    HEADING,
    TABLE_PART,
    LEAVES_FOREIGN,  # It ends SVG and MathML that were left open.
    HOLDS_HTML,  # In SVG or MathML.
    IN_HEAD,
    CLOSES_ITSELF,  # With "/>", in XHTML.
    UNSTACKED,  # Its being open changes nothing.
    SHIELDS_ITEM,  # A list item that begins within it does not end one around it.
    ENDED_BY_ITS_LIKE,
    DESCRIBING,  # Beside class and microdata, its attributes say something about the page.
) = (1 << bit for bit in range(19))

_HEADINGS = "h1 h2 h3 h4 h5 h6"
_BLOCKS = (
    f"{_HEADINGS} address article aside blockquote center dd details dir div dl dt fieldset "
    "figcaption figure footer form header hgroup hr li listing main menu nav ol p plaintext pre "
    "search section summary ul xmp"
)
_FORMATTING = "a b big code em font i nobr s small strike strong tt u"
_MARKERS = "applet caption marquee object td template th"
_SPECIAL = f"{_BLOCKS} {_MARKERS} button select table"
_NAMES = {
    INLINE: f"{_FORMATTING} abbr acronym bdi bdo blink cite data del dfn ins kbd mark meta rb ruby "
    "samp span sub sup time var wbr",
    FORMATTING: _FORMATTING,
    VOID: "area base basefont bgsound br col embed frame hr image img input keygen link meta param "
    "source track wbr",
    RAW: "iframe noembed noframes noscript plaintext script style textarea title xmp",
    HIDDEN: "datalist iframe noembed noframes noscript rp rt script style svg template title",
    SPECIAL: _SPECIAL,
    SCOPE: f"{_MARKERS} select table",
    MARKER: _MARKERS,
    CLOSES_P: f"{_BLOCKS} dialog",
    HEADING: _HEADINGS,
    TABLE_PART: "caption col colgroup tbody td tfoot th thead tr",
    LEAVES_FOREIGN: f"{_HEADINGS} b big blockquote body br center code dd div dl dt em embed head "
    "hr i img li listing menu meta nobr ol p pre ruby s small span strike strong sub sup table tt "
    "u ul var",
    HOLDS_HTML: "desc foreignobject mi mn mo ms mtext title",
    IN_HEAD: "base basefont bgsound head html link meta noscript script style template title",
    CLOSES_ITSELF: f"{_HEADINGS} a b iframe noscript script strong style template textarea title",
    UNSTACKED: "body frameset head html",
    SHIELDS_ITEM: " ".join({*_SPECIAL.split()} - {"address", "div", "p"}),
    ENDED_BY_ITS_LIKE: "option rb rp rt",
    DESCRIBING: "a base frame img link meta",
}
FLAGS: dict[str, int] = {}
for _flag, _names in _NAMES.items():
    for _name in _names.split():
        FLAGS[_name] = FLAGS.get(_name, 0) | _flag

ZONES = {
    **dict.fromkeys(("nav", "header", "footer", "aside", "select"), zone.MENU),
    **dict.fromkeys(("main", "article"), zone.ARTICLE),
    **dict.fromkeys(("th", "caption"), zone.TABLE),
    **{tag: zone.HEADING | zone.OF_WEIGHTED_TAG[tag] for tag in _HEADINGS.split()},
    "h1": zone.HEADLINE,
    "figcaption": zone.IMAGE,
}
ROLE_ZONES = {
    **dict.fromkeys((b"navigation", b"banner", b"contentinfo", b"complementary"), zone.MENU),
    **dict.fromkeys((b"dialog", b"search", b"menu", b"menubar"), zone.MENU),
    b"main": zone.ARTICLE,
}
