"""Pages whose score is plain to see: it rises with their share of a lesson's words."""

import csv
import io
import random

LESSON = "theorem proof lemma exercise chapter lecture algebra geometry syllabus textbook".split()
ADVERT = "casino bonus jackpot discount coupon checkout bargain lottery voucher sale".split()


def scored_text(score, seed):
    draw, taught = random.Random(seed), round(8 * score)
    words = draw.choices(LESSON, k=taught) + draw.choices(ADVERT, k=40 - taught)
    return " ".join(draw.sample(words, len(words)))


def scored_rows(count=30, start=0):
    """Scores go from 0 to 5. Each page has a site of its own."""
    scores = (round(5 * n / (count - 1), 2) for n in range(count))
    return [
        {"url": f"https://site{n}.test/", "text": scored_text(score, n), "grade": score}
        for n, score in enumerate(scores, start)
    ]


def as_csv(rows):
    writer = csv.DictWriter(table := io.StringIO(), rows[0])
    writer.writeheader()
    writer.writerows(rows)
    return table.getvalue()
