"""Pages to ask a teacher about, and a run that asks."""

from classificoogle import ClassificoogleError
from classificoogle.domain.page import Page
from classificoogle.reading.cleaning import clean
from classificoogle.teaching.interview import Interview
from classificoogle.teaching.questions import CategoryQuestion

QUESTION = CategoryQuestion({"Baking": "Bread and cakes", "Robotics": ""})


def pages(count, text="Some words"):
    numbers = range(count)
    return [clean(Page(text=f"Page {n}. {text}", url=f"https://a.example/{n}"))[0] for n in numbers]


def number_of(asked):
    return int(asked.url.rpartition("/")[2])


def ask(teacher, some, question=QUESTION):
    """The outcomes in the order of the pages, and the error that ended the run."""
    outcomes, error = [], None
    try:
        for outcome in Interview(teacher, question).ask(some):
            outcomes.append(outcome)  # Not `list`, as they count even if it raises.
    except ClassificoogleError as raised:
        error = raised
    places = {page.key: place for place, page in enumerate(some)}
    return sorted(outcomes, key=lambda outcome: places[outcome.page.key]), error
