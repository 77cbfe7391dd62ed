"""The small enumerations that the scanner's parts share. Each part has its own copy in C."""

# Of tokens.
END, TEXT, START_TAG, END_TAG, COMMENT, CDATA = range(6)

# The attributes that anything reads.
ATTRIBUTES = (
    "class href alt src role itemprop itemtype name property content rel type http-equiv "
    "shadowrootmode"
).split()
(
    CLASS,
    HREF,
    ALT,
    SRC,
    ROLE,
    ITEMPROP,
    ITEMTYPE,
    NAME,
    PROPERTY,
    CONTENT,
    REL,
    TYPE,
    HTTP_EQUIV,
    SHADOW_ROOT,
) = range(len(ATTRIBUTES))

# Where character references are resolved, and by which rule.
NO_REFERENCES, IN_TEXT, IN_ATTRIBUTE = range(3)
# Whether text is shown. The markup of a template is not even part of the page.
SHOWN, UNSHOWN, INERT = range(3)
# What a tag does to the text around it.
IGNORED, INLINE_EDGE, BLOCK_EDGE = range(3)
