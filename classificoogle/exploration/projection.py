"""Pages as points that lie close together if `linear` finds them alike.

Unlike their subjects, these also tell kinds of page apart, and no page has to be embedded.
"""

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from classificoogle.domain.dataset import Dataset
from classificoogle.domain.names import NO_ENCODER
from classificoogle.domain.progress import Progress
from classificoogle.features.blocks.excerpt import excerpt_text
from classificoogle.features.blocks.templates import unpacked
from classificoogle.features.blocks.vocabulary import Vocabulary, count_features
from classificoogle.features.versions import BLOCK_RULES
from classificoogle.methods.encoders.pretrained import Pretrained, language_sample
from classificoogle.methods.linear.ridge import Floats, stack
from classificoogle.methods.linear.training_set import with_structures
from classificoogle.methods.linear.tuning import PROFILES

_MOST_FEATURES, _MOST_WORDS, _DIMENSIONS = 100_000, 60_000, 100


class Projection:
    def __init__(self, dataset: Dataset, encoder: str | None, progress: Progress) -> None:
        # Those that have text.
        self.pages = with_structures(dataset, progress, "Reading pages")
        self._extract, self._words = BLOCK_RULES[max(BLOCK_RULES)], None
        self._by_profile: dict[str, Floats] = {}
        if encoder != NO_ENCODER:
            some = language_sample(self.pages)
            text = " ".join(
                excerpt_text(self._extract(unpacked(p.structure)).tokens()) for p in some
            )
            self._words = Pretrained(encoder, progress).word_vectors(
                text, _MOST_WORDS, self._extract
            )

    def vectors(self, profile: str | None = None) -> Floats:
        """Of unit length, shape (n_pages, n_dimensions). `profile` is a model's `weighting`."""
        choice = next((each for each in PROFILES if each.profile == profile), PROFILES[0])
        if choice.profile not in self._by_profile:
            features = [self._extract(unpacked(page.structure)).features() for page in self.pages]
            keys, counts = count_features(features, _MOST_FEATURES)
            vocabulary = Vocabulary.of(keys, counts, len(features), choice.weighting, self._words)
            blocks = vocabulary.blocks(np.zeros(0, np.intp))
            rows = stack(map(vocabulary.vector, features), len(blocks))
            rows.data *= np.sqrt(choice.scales).astype(np.float32)[blocks][rows.indices]
            self._by_profile[choice.profile] = _main_directions(rows)
        return self._by_profile[choice.profile]


def _main_directions(rows: sparse.csr_array) -> Floats:
    left, sizes, _ = randomized_svd(rows, min(_DIMENSIONS, *rows.shape), n_iter=2, random_state=0)
    points = left * sizes
    return np.asarray(normalize(points - points.mean(axis=0)), np.float32)
