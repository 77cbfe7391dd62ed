"""The recipe in the guide to object storage, from its own text."""

import io
import random
import shlex

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.cli import run_cli
from tests.support.manual import code_blocks
from tests.support.teacher import LoopbackTeacher

GUIDE = "docs/object-storage.md"
LESSON = "theorem proof example exercise definition equation derive lemma explain solution".split()
CHATTER = "sale discount offer cheap coupon bargain shipping deal voucher bonus".split()
COMMON = "the of and to in that is for with as on it this by from are was be at or".split()


def made_up_page(number):
    """A tenth score 5, and the others up to 2."""
    rng, score = random.Random(number), number % 3 if number % 10 else 5
    words = rng.choices(LESSON, k=12 * score) + rng.choices(CHATTER, k=12 * (5 - score))
    words = rng.sample(words + rng.choices(COMMON, k=60), 120)
    return {"url": f"http://site{number}.test/{score}", "text": " ".join(words) + "."}


@pytest.mark.slow
def test_the_best_tenth_goes_from_one_bucket_to_another(s3, tmp_path):
    pages, shards = list(map(made_up_page, range(150))), {}
    for number in range(3):
        pq.write_table(pa.Table.from_pylist(pages[number::3]), file := io.BytesIO())
        shards[f"pages/part-{number}.parquet"] = file.getvalue()
    crawl, corpus = s3.bucket(shards), s3.bucket()
    [rubric], [recipe] = code_blocks(GUIDE, "text"), code_blocks(GUIDE, "sh")
    (tmp_path / "rubric.txt").write_text(rubric)
    recipe = recipe.replace("s3://crawl", crawl).replace("s3://corpus", corpus)
    commands = list(map(shlex.split, recipe.replace("--teacher 1000", "--teacher 60").splitlines()))
    assert [command[0] for command in commands] == ["classificoogle"] * 2

    with LoopbackTeacher(lambda asked: int(asked.url[-1])) as teacher:
        for command in commands:
            run_cli(*command[1:], env=teacher.settings, cwd=tmp_path)
    assert len(set(teacher.urls())) == len(teacher.asked) == 60
    assert rubric.strip() in teacher.asked[0].instructions
    files = s3.admin.cat(f"{corpus}/best/*.parquet").values()
    best = [url for file in files for url in pq.read_table(io.BytesIO(file))["url"].to_pylist()]
    assert sorted(best) == sorted(page["url"] for page in pages[::10])
    assert "_SUCCESS" in s3.keys(f"{corpus}/best")
    assert "Wrote 0 shards" in run_cli(*commands[1][1:]).stderr
