"""The likeliest encoding of a page that declares none."""

import re

_WINDOW = 32 * 1024
_TAG = re.compile(rb"<[^<>]*+>")
_HIGH = re.compile(rb"[\x80-\xff]")
_HIGH_RUN = re.compile(rb"[\x80-\xff]{3,}")
_IN_WORD = re.compile(rb"(?<=[A-Za-z])[\x80-\xff]+|[\x80-\xff]{1,2}(?=[A-Za-z])")

# The letters beyond a to z of each language, by the encodings that its pages use. Icelandic
# goes without its ý, which has the byte of the commonest Turkish one.
_WESTERN = ("àâçéèêëîïôœùûü", "äöüß", "áéíñóúü", "àáâãçéêíóôõú", "àèéìòù", "åäöæøé", "áæðéíóöúþ")
_CENTRAL = ("ąćęłńóśźż", "áčďéěíľňóřšťúůýž", "áéíóöőúüű", "čćđšž", "ăâîşţ")
_LATIN = {
    "cp1252": _WESTERN,
    "cp1250": _CENTRAL,
    "iso8859_2": _CENTRAL,
    "cp1254": ("çğıöşü",),
    "cp1257": ("ąčęėįšųūž", "āčēģīķļņšūž"),
}
_OTHER_SCRIPTS = (
    *("cp1251", "koi8_r", "cp866", "iso8859_5", "cp1253", "iso8859_7", "cp1255", "cp1256", "cp874"),
    *("cp932", "euc_jp", "gb18030", "big5hkscs", "cp949"),
)


def guess_charset(body: bytes) -> str:
    """A Python codec. Like browsers, this takes windows-1252 when little speaks for another."""
    if body.isascii():
        return "iso2022_jp_ext" if b"\x1b$B" in body or b"\x1b$@" in body else "utf-8"
    start = max(0, _first_high_byte(body) - 1024)
    sample = body[start : start + _WINDOW]
    if _is_mostly_utf8(sample):
        return "utf-8"
    sample = _TAG.sub(b" ", sample)
    # Accented letters stand alone among plain ones; other scripts come in runs.
    in_runs = sum(map(len, _HIGH_RUN.findall(sample)))
    if in_runs > 4 and 3 * in_runs > len(_HIGH.findall(sample)):
        return _other_script(sample) or "cp1252"
    return _latin(b"".join(_IN_WORD.findall(sample)))


def _first_high_byte(body: bytes) -> int:
    # Many times quicker than a regular expression.
    try:
        return len(body.decode("ascii"))
    except UnicodeDecodeError as error:
        return error.start


def _is_mostly_utf8(sample: bytes) -> bool:
    text = sample.decode("utf-8", "ignore")
    broken = len(sample) - len(text.encode())
    return not broken or len(text) - len(text.encode("ascii", "ignore")) > broken


def _latin(accents: bytes) -> str:
    """The encoding in which most of these bytes are letters of one language.

    Statistics of the whole text cannot tell these encodings apart: they differ in a few letters.
    """

    def fit(codec: str) -> float:
        letters = accents.decode(codec, "replace")
        count = max(sum(map(letters.count, alphabet)) for alphabet in _LATIN[codec])
        return 1.1 * count + 1.5 if codec == "cp1252" else count

    return max(_LATIN, key=fit)


def _other_script(sample: bytes) -> str | None:
    # Imported late: few pages get here, and it is slow to load.
    from charset_normalizer import from_bytes

    # Without English and code, and without the last word if the sample's end may have cut it.
    words = sample.split()
    foreign = [word for word in words[:-1] if not word.isascii()]
    for text in (b" ".join([*foreign, *words[-1:]]), b" ".join(foreign)):
        if best := from_bytes(text, cp_isolation=list(_OTHER_SCRIPTS)).best():
            return best.encoding if text else None
    return None
