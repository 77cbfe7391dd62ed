import numpy as np
import pytest

from classificoogle.features.blocks.definitions import BLOCK_MASK, LETTERS, MEANING, TEXT
from classificoogle.features.blocks.structure import structure_of
from classificoogle.features.blocks.tokens import Features
from classificoogle.features.blocks.vocabulary import Vector, Vocabulary, Weighting, count_features
from classificoogle.features.blocks.word_vectors import WordVectors
from classificoogle.features.versions import BLOCK_RULES
from classificoogle.reading.reader import read_page

extract = BLOCK_RULES[max(BLOCK_RULES)]


def random_keys(rng, count, block):
    return np.unique(rng.integers(1 << 12, 1 << 32, count) & ~BLOCK_MASK | block).astype(np.uint32)


def page_of(rng, *pools):
    keys = np.unique(np.concatenate([rng.choice(pool, 15) for pool in pools]))
    return Features(rng.permutation(keys), rng.integers(1, 4, len(keys), np.int32))


def scores(vocabulary, weights, page, embedded):
    vector = vocabulary.vector(page, embedded)
    return vector.values @ weights[vector.columns]


# With the most words, the folded table has more slots than the first.
@pytest.mark.parametrize("count", [50, 3000, 70_000])
@pytest.mark.parametrize("seed", range(4))
def test_folding_keeps_the_scores_and_gives_a_shared_slot_to_the_learned_word(seed, count):
    rng = np.random.default_rng(seed)
    in_pages, letters = random_keys(rng, 300, TEXT), random_keys(rng, 100, LETTERS)
    pages = [page_of(rng, in_pages, letters) for _ in range(30)]
    keys, counts = count_features(pages, 10_000)
    learned = keys[keys & BLOCK_MASK == TEXT]
    # A slot goes by a key's first bits, so each of these falls into that of a learned word.
    rivals = learned[:20] ^ np.uint32(BLOCK_MASK + 1)
    known = np.unique(np.concatenate((learned[::2], rivals, random_keys(rng, count, TEXT))))
    vectors = rng.normal(size=(50, 8)).astype(np.float32)
    words = WordVectors(known, rng.integers(50, size=len(known)), vectors)
    weighting = Weighting(repeats=bool(seed % 2), rarity=seed / 3)
    vocabulary = Vocabulary.of(keys, counts, len(pages), weighting, words)
    blocks = np.full(seed, MEANING)
    embedded = Vector(np.arange(seed, dtype=np.int32), rng.random(seed, np.float32), blocks)
    weights = rng.normal(size=(len(vocabulary.blocks(blocks)), 3)).astype(np.float32)
    weights[0] = 0

    folded, new_weights, old_columns = vocabulary.folded(weights)

    assert folded.keys[old_columns > 0].tolist() == keys.tolist()
    lost = np.setdiff1d(known, folded.keys)
    assert set(rivals) <= set(lost)
    assert len(lost) < len(rivals) + 2 + count / 20
    # A word that has lost its slot is unknown, and takes no other's weights.
    kept = ~np.isin(known, lost)
    left = WordVectors(known[kept], words.rows[kept], vectors)
    before = Vocabulary.of(keys, counts, len(pages), weighting, left)
    for _ in range(10):
        page = page_of(rng, in_pages, letters, known, rivals, random_keys(rng, 20, TEXT))
        expected = scores(before, weights, page, embedded)
        assert scores(folded, new_weights, page, embedded) == pytest.approx(expected, abs=1e-4)


def test_each_word_has_its_own_vector_and_lends_it_to_its_other_forms():
    words = ["harbour", "kitchen", "оркестр", "telescope"]
    vectors = WordVectors.of(words, np.full(4, 1000), np.eye(4, dtype=np.float32), extract)

    def total(text):
        keys = extract(structure_of(read_page(None, text, None))).features().keys
        return vectors.total(keys, np.ones(len(keys), np.float32))

    for text in (words, ["Harbours", "KITCHENS", "оркестрами", "telescopes"]):
        assert [total(word).argmax() for word in text] == [0, 1, 2, 3]
    assert not total("violin").any()
    assert len(vectors.vectors) == len(words) < len(vectors.keys)
