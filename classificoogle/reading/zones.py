"""The places where a word can stand on a page, as bits: a link in a menu has three of them."""

# The page's visible text is BODY, with any of the bits after it.
BODY = 1 << 0
MENU = 1 << 1
ARTICLE = 1 << 2
HEADLINE = 1 << 3
HEADING = 1 << 4
LINK = 1 << 5
TABLE = 1 << 6
IMAGE = 1 << 7

# What the page says about itself, and what its markup and its URL say.
TITLE = 1 << 8
DESCRIPTION = 1 << 9
KEYWORDS = 1 << 10
SCHEMA = 1 << 11
TAG = 1 << 12
CLASS = 1 << 13
TARGET = 1 << 14
HOST = 1 << 15
PATH = 1 << 16
SHAPE = 1 << 17

# The body is either CONTENT or the FRAME around it. Within the content lie the main run of prose,
# the first words, and lines too short for a sentence.
CONTENT = 1 << 18
FRAME = 1 << 19
MAIN = 1 << 20
OPENING = 1 << 21
LABEL = 1 << 22

# The paper weighs these tags of the body apart.
H2, H3, H4, H5, H6, BOLD, STRONG = (1 << bit for bit in range(23, 30))
OF_WEIGHTED_TAG = {
    "title": TITLE,
    **dict(zip(("h1", "h2", "h3", "h4", "h5", "h6"), (HEADLINE, H2, H3, H4, H5, H6), strict=True)),
    "a": LINK,
    "b": BOLD,
    "strong": STRONG,
}
