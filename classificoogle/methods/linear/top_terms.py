"""The words that do most for each category on its own pages."""

from collections import Counter
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from classificoogle.features.blocks.vocabulary import Vocabulary
from classificoogle.methods.linear.evidence import supporting_words, word_shares
from classificoogle.methods.linear.training_set import TrainingSet

_TERMS = 10
_PAGES_IN_ALL, _FEWEST_PAGES = 400, 5
_WORDS_OF_A_PAGE = 30


def _top_terms(
    pages: TrainingSet, vocabulary: Vocabulary, weights: NDArray[np.float32], stripped: bool
) -> dict[str, list[str]]:
    most = max(_PAGES_IN_ALL // len(pages.categories), _FEWEST_PAGES)
    top_terms, members = {}, pages.targets.members[: pages.pages].T.tocsr()
    for label, category in enumerate(pages.categories):
        totals: Counter[str] = Counter()
        for index in members[[label]].indices[:most]:
            tokens = pages.tokens(index, stripped)
            shares = word_shares(tokens, vocabulary, weights[:, label])
            for item in islice(supporting_words(tokens, shares), _WORDS_OF_A_PAGE):
                if item.where not in ("markup", "url"):
                    totals[item.term.lower()] += item.weight  # type: ignore[assignment]
        top_terms[category] = [term for term, _ in totals.most_common(_TERMS)]
    return top_terms
