import random
import tracemalloc
from dataclasses import replace

import pytest

from classificoogle import ClassificoogleError
from classificoogle.context import Context
from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page
from classificoogle.domain.progress import silent
from classificoogle.evaluation.comparison import compare_trainings
from classificoogle.evaluation.holdout import score_models
from classificoogle.evaluation.split import choose_split
from classificoogle.indexer.dataset import MemoryDataset
from classificoogle.methods.contract import Recipe
from classificoogle.reading.cleaning import clean
from classificoogle.teaching.questions import CategoryQuestion, ScoreQuestion
from classificoogle.teaching.sample import Sample
from classificoogle.workflows.fitting import fit_dataset
from classificoogle.workflows.teaching.rounds import preview, teach, with_answers
from tests.support.crawl import crawl_pages, topic_of
from tests.support.teacher import LoopbackTeacher, error
from tests.support.topics import WORDS

QUESTION = CategoryQuestion(dict.fromkeys(WORDS, ""))
PAGES = crawl_pages(160)


@pytest.fixture
def server():
    with LoopbackTeacher(topic_of) as running:
        yield running


def taught(server, pages, budget, question=QUESTION):
    """The account, and the dataset with the answers."""
    dataset = pages if isinstance(pages, MemoryDataset) else MemoryDataset("crawl", pages)
    answered = []
    account = teach(
        Context(),
        dataset,
        question,
        server.teacher(budget),
        on_round=lambda new, _: answered.extend(new),
    )
    return account, with_answers(dataset, answered)


def student(dataset):
    return fit_dataset(Context(), dataset, Recipe(), "student").model


def test_a_repeat_pays_nothing_and_a_larger_budget_only_the_difference(server):
    first, _ = taught(server, PAGES, 60)
    assert [each["asked"] for each in first.rounds] == [50, 60]
    assert (first.asked, first.reused, first.prompt_tokens) == (60, 0, 6000)
    again, _ = taught(server, PAGES[::-1], 60)
    assert (again.reused, again.prompt_tokens, again.rounds) == (60, 0, first.rounds)
    assert taught(server, PAGES, 20)[0].reused == 20
    assert len(server.asked) == 60
    more, _ = taught(server, PAGES, 75)
    assert (more.asked, more.reused) == (75, 60)
    assert len(server.asked) == len(set(server.urls())) == 75


def test_kept_answers_count_first_however_the_pages_change(server):
    rng, pages = random.Random(0), PAGES[:60]
    for step, budget in enumerate((20, 20, 30, 30)):
        account, _ = taught(server, pages, budget)
        assert account.asked == len(server.asked) == len(set(server.urls())) == budget
        pages = [*pages, *crawl_pages(30, start=200 + 30 * step)]
        at = rng.randrange(len(pages))
        pages[at] = replace(pages[at], labels=Labels(correction="Music"))


def test_answers_that_the_dataset_holds_are_not_bought_again(server, monkeypatch, tmp_path):
    _, dataset = taught(server, PAGES, 20)
    monkeypatch.setenv("CLASSIFICOOGLE_HOME", str(tmp_path))
    assert preview(dataset, QUESTION, 25, server.teacher()).pages == 5
    assert taught(server, dataset, 25)[0].reused == 20
    assert len(server.asked) == 25
    other = CategoryQuestion(dict.fromkeys(WORDS, "Described anew"))
    assert taught(server, dataset, 5, other)[0].reused == 0


def test_junk_copies_and_test_pages_are_not_sent(server):
    rng = random.Random(0)
    text = " ".join(f"word{rng.randrange(999)}" for _ in range(400))
    near = [Page(text=f"{text} {end}", url=f"http://{end}.example/?0") for end in ("one", "two")]
    unwanted = [
        *crawl_pages(3, start=500, split="test"),
        Page("<title>404 Not Found</title><h1>Not Found</h1>", url="http://gone.example/?0"),
        Page("<p></p>", url="http://empty.example/?0"),
    ]
    copy = replace(PAGES[0], url="http://copy.example/?0")
    account, _ = taught(server, [*PAGES[:12], *near, *unwanted, copy], 100)
    assert account.asked == len(server.asked) == 13
    assert not {page.url for page in unwanted} & set(server.urls())


def test_a_spent_quota_keeps_the_answers_and_says_how_to_go_on(server):
    def spent(asked):
        is_spent = server.asked.index(asked) >= 12
        return error(429, "Pay up.", code="insufficient_quota") if is_spent else topic_of(asked)

    server.answer, answered = spent, []
    with pytest.raises(ClassificoogleError, match=r"12 answers so far are kept\. Run the same"):
        teach(
            Context(),
            MemoryDataset("crawl", PAGES),
            QUESTION,
            server.teacher(30),
            on_round=lambda new, _: answered.extend(new),
        )
    assert len(answered) == 12
    assert taught(server, PAGES, 12)[0].reused == 12
    server.answer = topic_of
    account, _ = taught(server, PAGES, 30)
    assert (account.asked, account.reused, len(set(server.urls()))) == (30, 12, 30)


def test_agreement_is_measured_on_random_pages_alone_and_is_no_accuracy(server):
    account, dataset = taught(server, PAGES, 60)
    model = student(dataset)
    agreement = model.info.teacher["agreement"]
    assert agreement["pages"] == sum(page.labels.teacher.at_random for page in dataset.pages) == 12
    assert agreement["interval"][0] < 0.9 < agreement["value"]
    assert model.info.evaluation is None
    assert (model.info.teacher["models"], model.info.teacher["labelled"]) == ([server.model], 60)
    assert "agreement with its teacher 1.00" in repr(model)
    assert "accura" not in " ".join([repr(model), *model.notes, *account.lines()]).lower()


@pytest.mark.parametrize("split", [None, "test"])
def test_a_wrong_teacher_shows_against_people_whose_labels_stay(server, split):
    server.answer = lambda asked: topic_of(asked).replace("Music", "Cooking")
    people = crawl_pages(9, start=300, labelled=True, split=split)
    account, dataset = taught(server, [*PAGES, *people], 90)
    assert account.asked == len(server.asked) == 90
    assert {p.url: p.label for p in dataset.pages if not p.is_model_labelled} == {
        page.url: page.label for page in people
    }
    record = student(dataset).info.teacher
    teacher, own = record["against_people"]["teacher"], record["against_people"]["student"]
    assert (teacher["pages"], teacher["value"], own["pages"]) == (9, 6 / 9, 9)
    assert own["value"] < record["agreement"]["value"]


@pytest.mark.parametrize(
    ("people", "measured", "said"),
    [
        (6, None, "no estimate of accuracy yet: 20 pages are model-labelled."),
        (21, 21, "measured on 21 of the pages. The other 20 pages are model-labelled."),
    ],
)
def test_accuracy_beside_a_teacher_needs_enough_of_peoples_labels(server, people, measured, said):
    _, dataset = taught(server, PAGES[:20], 20)
    answers = {page.url: page.labels for page in dataset.pages}
    pages = [replace(page, labels=answers[page.url]) for page in PAGES[:20]]
    pages += crawl_pages(people, start=300, labelled=True)
    info = student(MemoryDataset("both", pages)).info
    assert (info.evaluation or {}).get("pages") == measured
    assert said in " ".join(info.warnings)


def test_none_of_these_is_learned_and_an_unusable_answer_is_not(server):
    server.answer = lambda asked: "Knitting" if "site7." in asked.url else topic_of(asked)
    account, dataset = taught(server, crawl_pages(40, (*WORDS, "Other")), 40)
    assert (account.none_of_these, account.problems) == (9, {"outside": 1})
    model = student(dataset)
    assert model.categories == sorted([*WORDS, "None of these"])
    assert (model.info.page_count, model.info.teacher["none_of_these"]) == (39, 9)
    assert model.classify(text="an audit of the payroll ledger").category == "None of these"


def test_a_teachers_labels_are_never_tested_on_nor_compared_as_accuracy(server):
    _, dataset = taught(server, PAGES[:30], 30)
    model = student(dataset)
    with pytest.raises(ClassificoogleError, match="A teacher gave all of these labels"):
        choose_split(dataset.pages)
    with pytest.raises(ClassificoogleError, match="30 labelled by a teacher"):
        score_models([model], dataset.read(), silent)
    assert [each.measure for each in compare_trainings(model, model)] == [
        "Agreement with the teacher"
    ]
    people = MemoryDataset("people", crawl_pages(15, start=300, labelled=True)).pages
    split = choose_split(dataset.pages + people)
    assert (len(split.train), len(split.test)) == (42, 3)
    assert not any(page.is_model_labelled for page in split.test)


@pytest.mark.parametrize(("every", "multi_label"), [(2, True), (30, False)])
def test_several_categories_a_page_stay_the_teachers(server, every, multi_label):
    both = {page.url for page in PAGES[:30:every]}
    server.answer = lambda asked: [topic_of(asked), *["Music"] * (asked.url in both)]
    question = CategoryQuestion(QUESTION.descriptions, several=True)
    info = student(taught(server, PAGES[:30], 30, question)[1]).info
    assert (info.multi_label, info.teacher["labelled"], info.evaluation) == (multi_label, 30, None)


def test_a_rubric_is_refused_for_a_dataset_of_categories(server):
    with pytest.raises(ClassificoogleError, match="keep them apart"):
        taught(server, crawl_pages(6, labelled=True), 5, ScoreQuestion("From 0 to 5."))
    assert not server.asked


def test_a_category_that_people_spell_otherwise_is_refused_before_paying(server):
    pages = [replace(PAGES[0], labels=Labels("music")), *PAGES[1:10]]
    with pytest.raises(ClassificoogleError, match="'Music' is also spelt 'music'"):
        taught(server, pages, 5)
    assert not server.asked


def test_a_rare_subject_is_asked_about_before_more_of_the_common_one(server):
    rare = [page for page in crawl_pages(16, ["Music"], 400) if clean(page)[0].digest >= "4"][:6]
    taught(server, [*crawl_pages(150, ["Cooking"]), *rare], 5)
    assert {page.url for page in rare} & set(server.urls())


def numbered(numbers, padding=""):
    return (Page(text=f"{number} {padding}", id=str(number)) for number in numbers)


def test_a_sample_is_uniform_repeatable_and_part_of_a_larger_one():
    def drawn(size, numbers):
        return {int(page.id) for page in Sample(size).draw(numbered(numbers), silent)}

    small = drawn(200, range(4000))
    assert small == drawn(200, [*range(4000), *range(4000)][::-1]) < drawn(400, range(4000))
    for quarter in range(4):
        assert 30 < sum(number // 1000 == quarter for number in small) < 70


def test_a_sample_keeps_rare_labelled_pages_and_holds_no_source_in_memory():
    def records():
        yield from numbered(range(3000), "x" * 10_000)
        yield Page(text="rare", labels=Labels("Music"))

    tracemalloc.start()
    pages = list((sample := Sample(20)).draw(records(), silent))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (len(pages), pages[-1].label) == (21, "Music")
    assert peak < 3_000_000
    assert sample.notes() == ["Of 3,000 unlabelled pages, a random sample of at most 20 was used."]
