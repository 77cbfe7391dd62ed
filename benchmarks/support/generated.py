"""Made-up pages with the size and the vocabulary growth of webkb4's, in any number.

A page of webkb4 has 4.4 kB and 257 words on average, and 100, 1,000 and 4,191 of them have 4,900,
18,000 and 41,000 different words. Here too, lengths are log-normal and new words never stop coming.
Words are drawn one by one, so there are more different word pairs than in real text.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

_SYLLABLES = [consonant + vowel for consonant in "bdfgkmprtvz" for vowel in "aiou"]
_MEDIAN_WORDS, _SPREAD = 165, 1.0
_PAGES_PER_SITE = 20
# The share of a page's words that come from its category's own few dozen.
_TOPICAL = 0.08
_TOPIC_WORDS = 40
_BLOCKS = (
    '<h2>{0}</h2>\n<p class="lead" align="left">{1} <b>{2}</b>.</p>\n',
    '<ul><li><a href="http://{site}/people/pages/{n}.html">{0}</a> {1}</li>\n<li>{2}</li></ul>\n',
    '<p><img src="/images/icons/{n}.gif" alt="" width="32" height="32"> {0} {1}. '
    '<a href="http://{site}/documents/{n}/index.html">{2}</a></p>\n<hr size="2">\n',
)


def generated_pages(count: int, categories: int, seed: int) -> Iterator[dict[str, str]]:
    """Records with `id`, `url`, `category` and `html`. The seed changes pages, not categories."""
    topics = np.random.default_rng(0).integers(200, 20_000, (categories, _TOPIC_WORDS))
    rng = np.random.default_rng(seed)
    for number in range(count):
        category = number % categories
        site = f"site{seed}-{rng.integers(max(count // _PAGES_PER_SITE, 1))}.example"
        words = _words(rng, topics[category])
        yield {
            "id": f"{seed}-{number}",
            "url": f"http://{site}/{words[-1]}/{number}.html",
            "category": f"category {category}",
            "html": _html(words, site),
        }


def _words(rng: np.random.Generator, topic: np.ndarray) -> list[str]:
    length = int(np.clip(rng.lognormal(np.log(_MEDIAN_WORDS), _SPREAD), 30, 20_000))
    # Zipf's law for common words, and a thinner, endless tail, which gives Heaps' law.
    common = np.exp(rng.uniform(0, np.log(3000), length))
    rare = np.minimum(1500 * rng.pareto(0.95, length), 1e9)
    ranks = np.where(rng.random(length) < 0.72, common, rare).astype(int)
    ranks = np.where(rng.random(length) < _TOPICAL, rng.choice(topic, length), ranks)
    return [_word(rank) for rank in ranks.tolist()]


@lru_cache(50_000)
def _word(rank: int) -> str:
    rest, digit = divmod(rank, len(_SYLLABLES))
    return _SYLLABLES[digit] + (_word(rest) if rest else "nk")


def _html(words: list[str], site: str) -> str:
    parts = [f"<html><head><title>{' '.join(words[:4])}</title></head><body>\n"]
    for n, start in enumerate(range(4, len(words), 10)):
        cuts = (
            words[start : start + 2],
            words[start + 2 : start + 8],
            words[start + 8 : start + 10],
        )
        parts.append(_BLOCKS[n % len(_BLOCKS)].format(*map(" ".join, cuts), site=site, n=n))
    return "".join(parts) + "</body></html>"
