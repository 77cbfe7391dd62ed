"""The short text that stands for a page before a sentence encoder."""

import numpy as np
from numpy.typing import NDArray

from classificoogle.features.blocks.tokens import Tokens
from classificoogle.reading import zones as zone

_TITLE_WORDS, _DESCRIPTION_WORDS, _WORDS = 20, 25, 160
_LONGEST_PIECE = 60


def excerpt(tokens: Tokens) -> tuple[NDArray[np.intp], list[str]]:
    """The title, the description, and the main content from the headline on.

    Returns the chosen words, and each as it stands with what parts it from the next.
    """
    zones = tokens.zones
    main = np.flatnonzero(zones & zone.MAIN)
    opening = np.flatnonzero(zones & zone.OPENING)
    if len(opening) and len(main) and main[-1] >= opening[0]:
        main = main[main >= opening[0]]
    parts = (
        np.flatnonzero(zones & zone.TITLE)[:_TITLE_WORDS],
        np.flatnonzero(zones & zone.DESCRIPTION)[:_DESCRIPTION_WORDS],
        # A page with little prose is known by how it opens.
        main if len(main) >= len(opening) else np.union1d(main, opening),
    )
    chosen = np.concatenate(parts)[:_WORDS]
    starts = tokens.starts[chosen]
    following = np.append(tokens.starts, len(tokens.text))[chosen + 1]
    stops = np.minimum(following, starts + _LONGEST_PIECE)
    spans = (each.tolist() for each in (starts, tokens.ends[chosen], stops))
    return chosen, list(map(tokens.span, *spans))


def excerpt_text(tokens: Tokens) -> str:
    return " ".join("".join(excerpt(tokens)[1]).split())
