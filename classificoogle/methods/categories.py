"""Which categories have enough pages to be learned."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import categories_in, is_multi_label, naming_notes, some_of
from classificoogle.domain.levels import at_level, tiers_of
from classificoogle.domain.page import Page
from classificoogle.methods.contract import Recipe
from classificoogle.methods.scores import halves, learnable_scores, scores_of

# Fewer unlabelled pages teach nothing.
FEWEST_UNLABELLED = 20


def learnable(
    pages: Sequence[Page], recipe: Recipe, unlabelled: Callable[[], Sequence[Page]] = list
) -> tuple[list[Page], list[str]]:
    """The training pages with a score or of a large enough category, and notes on their labels.

    `unlabelled` gives the pages without a label that the method can learn from.
    """
    if scores_of(pages):
        return learnable_scores(pages, recipe), []
    labelled, notes = _without_stray_labels([page for page in pages if page.trains])
    counts = category_sizes(labelled)
    if not (labelled or recipe.descriptions) and any(page.is_test and page.label for page in pages):
        raise ClassificoogleError(
            "too_few_categories",
            "There are only test pages, which are never trained on. Add the training pages, or "
            "read these again with a `split` field that says train.",
        )
    single = _too_small(labelled, counts, recipe)
    categories = sorted({*counts, *recipe.descriptions} - single)
    names = some_of(single)
    advice = f"only one usable page: {names}. Add at least one more page to each; ten work well."
    is_one = len(categories) == 1 and counts[categories[0]] > 1
    is_enough = len(categories) > 1 or (is_one and len(unlabelled()) >= FEWEST_UNLABELLED)
    if single and not is_enough:
        raise ClassificoogleError("too_few_pages", f"These categories have {advice}")
    if not is_enough:
        found = f"only the category {categories[0]!r}" if categories else "no usable labelled page"
        raise ClassificoogleError(
            "too_few_categories",
            f"There is {found} to train on. Add pages of at least two categories: in a folder, one "
            "subfolder for each; in a file, a `category` field. Or name them with the option "
            "`categories`. Linear and semantic can also be trained, but not evaluated, on two or "
            f"more pages of one category and {FEWEST_UNLABELLED} or more unlabelled pages of all "
            "kinds. To learn a number instead, name its column with the option `score_column`.",
        )
    if len({page.label for page in labelled}) == 1 and not (recipe.descriptions or is_one):
        raise ClassificoogleError(
            "too_few_categories",
            f"Every page has the same categories, {some_of(categories)}. Add pages that lack some.",
        )
    notes += [f"These categories are left out, as they have {advice}"] if single else []
    notes += filter(None, [*naming_notes({*counts, *categories}), _unplaced_note(counts, recipe)])
    return [page for page in labelled if single.isdisjoint(page.categories)], notes


def category_sizes(pages: Iterable[Page]) -> Counter[str]:
    return Counter(category for page in pages for category in page.categories)


def strata(pages: Sequence[Page]) -> list[str]:
    """What folds and splits are stratified by: each page's rarest category, or its score."""
    if scores := scores_of(pages):
        return halves(scores)
    sizes = category_sizes(pages)
    return [min(page.categories, key=sizes.__getitem__) for page in pages]


def _without_stray_labels(pages: list[Page]) -> tuple[list[Page], list[str]]:
    """Unless the corpus is multi-label, a page with several categories is learned under one."""
    several = [page for page in pages if page.categories[1:]]
    if not several or is_multi_label(len(pages), len(several)):
        return pages, []
    sizes = category_sizes(page for page in pages if not page.categories[1:])

    def narrowed(page: Page) -> Page:
        # One that other pages have too: its source's, or else the one that needs pages most.
        source = categories_in(page.labels.category)
        name = min(page.categories, key=lambda c: (not sizes[c], c not in source, sizes[c]))
        return replace(page, labels=page.labels.with_label(name))

    note = (
        f"Too few pages have several categories for a multi-label model: {len(several):,} of "
        f"{len(pages):,}. Each is learned under one, as {several[0].id or several[0].origin!r} "
        f"under {narrowed(several[0]).label!r}."
    )
    return [narrowed(page) if page.categories[1:] else page for page in pages], [note]


def _too_small(pages: Sequence[Page], counts: Counter[str], recipe: Recipe) -> set[str]:
    """Categories with one page. That is enough with a description, relatives or multi-label."""
    if any(page.categories[1:] for page in pages) and sum(n > 1 for n in counts.values()) > 1:
        return set()
    branches = Counter(at_level(name, 1) for name in {*counts, *recipe.descriptions})
    alone = {name for name in counts if counts[name] == 1 == branches[at_level(name, 1)]}
    return alone.difference(recipe.descriptions)


def _unplaced_note(counts: Counter[str], recipe: Recipe) -> str | None:
    """A note on labels that name a described category without the levels above it."""
    paths = {tiers_of(path)[-1]: path for path in recipe.descriptions}
    if names := sorted(counts.keys() & paths.keys() - recipe.descriptions.keys()):
        return (
            f"These labels lack their levels, and so are categories of their own: {some_of(names)}."
            f" `relabel` moves one, as {names[0]!r} to {paths[names[0]]!r}."
        )
    return None
