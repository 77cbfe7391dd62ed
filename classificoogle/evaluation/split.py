"""Which pages train and which test."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, Literal

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import some_of
from classificoogle.domain.levels import with_ancestors
from classificoogle.domain.page import Page
from classificoogle.methods.categories import category_sizes, strata
from classificoogle.reading.duplicates.near_copies import has_near_copy, signatures_of

MOST_TEST_PAGES = 100  # Of one category, as in the paper.
_FEWEST_REPRESENTATIVE = 100


@dataclass(frozen=True, slots=True)
class Split:
    train: list[Page]
    test: list[Page]
    # `by_site` keeps sites apart in every category that has enough of them.
    kind: Literal["given", "by_site", "random"]
    seed: int | None
    notes: list[str]

    @property
    def shared_sites(self) -> int:
        return len({page.site for page in self.train} & {page.site for page in self.test})

    def describe(self) -> str:
        if self.kind == "given":
            how = "the corpus's own split"
        elif self.kind == "random":
            how = f"drawn at random with seed {self.seed}"
        else:
            how = f"drawn by site with seed {self.seed}"
        if _any_site(self.test):
            shared = self.shared_sites
            sites = {0: "no site is", 1: "1 site is"}.get(shared, f"{shared:,} sites are")
            how += f"; {sites} on both sides"
        return f"{len(self.train):,} training and {len(self.test):,} test pages, {how}."

    def to_dict(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "seed": self.seed,
            "train_pages": len(self.train),
            "test_pages": len(self.test),
            "shared_sites": self.shared_sites,
        }


def choose_split(labelled: Sequence[Page], seed: int = 0, by_site: bool = True) -> Split:
    """The given split if any page is marked `test`, else a fifth of each category.

    No near copy of a training page is tested. A given test page is tested even when it is set
    aside. A drawn one is always usable, and was not picked in review nor labelled by a teacher.
    """
    if any(page.is_test for page in labelled):
        return _given(labelled)
    usable = [page for page in labelled if page.usable]
    pages, notes = _testable(usable)
    peoples = sum(not page.is_model_labelled for page in usable)
    which = " that people labelled" if peoples < len(usable) else ""
    which = " that were not picked or labelled as a group" if len(pages) < peoples else which
    pages = list({page.original: page for page in pages}.values())
    stratum = dict(zip((page.key for page in pages), strata(pages), strict=True))
    sizes = Counter(stratum.values())
    quota = Counter({name: min(MOST_TEST_PAGES, round(size / 5)) for name, size in sizes.items()})
    if not quota.total():
        raise ClassificoogleError(
            "too_few_pages",
            "No category has a page to spare for testing. "
            "Load two or more categories, and at least three different pages for one.",
        )
    only_picked = sorted(category_sizes(usable).keys() - category_sizes(pages).keys())
    if untested := [name for name in sizes if not quota[name]] + only_picked:
        notes.append(
            f"Not tested, for having fewer than three different pages{which}: {some_of(untested)}."
        )
    if by_site and not _any_site(pages):
        by_site = False
        notes.append(
            "No page tells its site, so sites cannot be kept apart. If many pages share one, "
            "expect less accuracy on new sites."
        )

    held = _sites_to_hold_out(pages, sizes, quota, seed) if by_site else set()
    apart = {stratum[page.key] for page in pages if page.site in held}
    if by_site and (mixed := [name for name in +quota if name not in apart]):
        notes.append(
            f"Too few sites to keep each on one side for {some_of(mixed)}: test pages were "
            "drawn at random there, so expect less accuracy on new sites. Add other sites' pages."
        )

    drawn = set()
    for page in sorted(pages, key=lambda page: _rank(seed, page.key)):
        name = stratum[page.key]
        if quota[name] and (page.site in held or name not in apart):
            quota[name] -= 1
            drawn.add(page.original)
    train = [page for page in usable if page.original not in drawn and page.site not in held]
    test = [page for page in pages if page.original in drawn]
    if unused := len(usable) - len(train) - len(test):
        notes.append(f"Not used, as they are of a test page's site or a copy of it: {unused:,}.")
    return Split(train, test, "by_site" if held else "random", seed, notes)


def _testable(usable: Sequence[Page]) -> tuple[list[Page], list[str]]:
    """The pages from which to draw, and notes on that choice."""
    peoples = [page for page in usable if not page.is_model_labelled]
    if usable and not peoples:
        raise only_taught()
    pages = [page for page in peoples if page.is_representative]
    notes = []
    if taught := len(usable) - len(peoples):
        notes.append(f"Never tested, as a teacher labelled them: {taught:,} pages.")
    if len(pages) < min(len(peoples), _FEWEST_REPRESENTATIVE):
        pages = peoples
        notes.append(
            "Test pages may be ones that were labelled as a group. Those are easy, so these "
            "figures compare methods and may overstate accuracy."
            if any(page.grouped for page in usable)
            else "Test pages may be ones that were picked for review or sent as feedback. Those "
            "are often hard, so these figures compare methods and may understate accuracy."
        )
    return pages, notes


def only_taught() -> ClassificoogleError:
    return ClassificoogleError(
        "too_few_pages",
        "A teacher gave all of these labels, so they cannot measure accuracy. Label some pages "
        "yourself. Training reports the agreement with the teacher.",
    )


def _given(labelled: Sequence[Page]) -> Split:
    """The corpus's own split, without the test pages that are near copies of training pages."""
    train = [page for page in labelled if page.trains]
    marked = [page for page in labelled if page.is_test]
    learned = signatures_of(train)
    test = [page for page in marked if not has_near_copy(signatures_of([page])[0], learned)]
    if not test:
        raise ClassificoogleError(
            "too_few_pages",
            "Every page that is marked `test` is a copy or a near copy of a training page. Mark "
            "other pages.",
        )
    notes = []
    if copies := len(marked) - len(test):
        notes.append(f"Not tested, as they are near copies of training pages: {copies:,}.")
    if unknown := category_sizes(test).keys() - with_ancestors(category_sizes(train)):
        notes.append(f"No training pages, so always wrong unless described: {some_of(unknown)}.")
    return Split(train, test, "given", None, notes)


def _sites_to_hold_out(
    pages: Sequence[Page], sizes: Counter[str], quota: Counter[str], seed: int
) -> set[str]:
    sites: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for page, name in zip(pages, strata(pages), strict=True):
        sites[page.site][name] += 1
    held: set[str] = set()
    taken: Counter[str] = Counter()

    # First the sites that fit what the quotas still lack, in random order.
    order = sorted(sites, key=lambda site: _rank(seed, site))
    for site in order:
        if all(taken[name] + count <= quota[name] for name, count in sites[site].items()):
            held.add(site)
            taken.update(sites[site])

    # Then larger ones, whose surplus is lost to both sides: only where that is worth it, and where
    # every category keeps a third of its pages, and at least two, to train on.
    for site in sorted(order, key=lambda site: sites[site].total().bit_length()):
        counts = sites[site]
        gained = sum(
            min(count, max(0, quota[name] - taken[name])) for name, count in counts.items()
        )
        needed = any(2 * taken[name] < quota[name] for name in counts)
        affordable = all(
            sizes[name] - taken[name] - count >= max(2, sizes[name] / 3)
            for name, count in counts.items()
        )
        if site not in held and affordable and (needed or 3 * gained >= counts.total()):
            held.add(site)
            taken.update(counts)
    return held


def _any_site(pages: Iterable[Page]) -> bool:
    return any(page.labels.site for page in pages)


def _rank(seed: int, name: str) -> bytes:
    # Not a shuffle: when pages are added, most of the others keep their side.
    return blake2b(f"{seed} {name}".encode(errors="replace"), digest_size=8).digest()
