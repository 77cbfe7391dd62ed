"""Taking a person's word on a page's category."""

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import Label, categories_in, label_of
from classificoogle.domain.levels import with_ancestors
from classificoogle.domain.page import Page
from classificoogle.domain.relabelling import renamed
from classificoogle.engine.corpus.review import add_corrected, correct
from classificoogle.engine.corpus.store import Corpus
from classificoogle.reading.cleaning import check_label
from classificoogle.reading.reader import read_page
from classificoogle.workflows.context import Context


def give_feedback(
    context: Context, corpus: str, page: Page, category: Label | None, chosen_as: str | None = None
) -> Page:
    """Correct the stored page with this id or URL, or else store this one. None takes it back."""
    target = context.corpus(corpus)
    category = category and _under_present_names(target, check_label(category))
    if known_as := page.id or page.url:
        try:
            return correct(target, known_as, category, chosen_as)
        except ClassificoogleError as error:
            if error.code != "page_not_found" or category is None:
                raise
            if not page.has_content:
                message = f"{error.message} To add it, send its html or text too."
                raise ClassificoogleError("page_not_found", message) from error
    if not page.has_content or category is None:
        raise ClassificoogleError(
            "bad_request", "Give a stored page's id or url, or a category with html or text."
        )
    with context.reading:
        read_page(page.html, page.text)  # One with no text would be stored only to be set aside.
    return add_corrected(target, page, category)


def _under_present_names(corpus: Corpus, label: Label) -> Label | None:
    """A model that has not been retrained, or a page left open, still offers the old ones."""
    if not (relabellings := corpus.relabellings):
        return label
    present = with_ancestors(corpus.summary().categories)
    names = categories_in(label)
    return label_of(name if name in present else renamed(name, relabellings) for name in names)
