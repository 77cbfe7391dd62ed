"""Which categories have enough pages to be learned."""

from collections import Counter
from collections.abc import Sequence

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import some_of
from classificoogle.domain.page import Page
from classificoogle.methods.contract import Recipe


def learnable(pages: Sequence[Page], recipe: Recipe) -> tuple[list[Page], list[str]]:
    """The training pages of those categories, and notes on labels that need a look."""
    labelled = [page for page in pages if page.trains]
    counts = Counter(page.label for page in labelled)
    single = {name for name, count in counts.items() if count == 1}.difference(recipe.descriptions)
    categories = sorted({*counts, *recipe.descriptions} - single)
    names = some_of(single)
    advice = f"only one usable page: {names}. Add at least one more page to each; ten work well."
    if len(categories) < 2 and single:
        raise ClassificoogleError("too_few_pages", f"These categories have {advice}")
    if len(categories) < 2:
        found = f"only the category {categories[0]!r}" if categories else "no usable labelled page"
        raise ClassificoogleError(
            "too_few_categories",
            f"There is {found} to train on. Add pages of at least two categories: in a folder, one "
            "subfolder for each; in a file, a `category` field. Or name them with the option "
            "`categories`.",
        )
    notes = [f"These categories are left out, as they have {advice}"] if single else []
    spellings = Counter(name.strip().casefold() for name in categories)
    if alike := [name for name in categories if spellings[name.strip().casefold()] > 1]:
        notes.append(f"These count as different categories: {some_of(alike)}.")
    return [page for page in labelled if page.label not in single], notes
