"""Each interface beside the fastest script for the same job: python -m benchmarks.speed

Ours is the model that `fit` gives with no options. The peer is Resiliparse with fastText (single
words, 50 dimensions), or fastText alone for plain text: peers.py has its scripts. Both are trained
on a corpus's training pages. `webtopics` and `webformats` go in as plain text, without URLs. A name
such as 10400x200 stands for that many generated training pages, in that many categories.

The two sides take turns, in new processes, on one core unless the race's name ends in -2. Ratios
are medians over the turns, and above 1 ours is the faster. CPU time and peak memory are those of a
process and its children, without the engine.

Long inputs are a corpus's pages over and over, so they have fewer different words than a crawl.
Every turn must answer every page, and 99% of them as the same model does when called directly.
Accuracy is that of the test pages in the input; a page that fails counts as wrong.

Each module of this package says what its races time. They need Linux.
"""

# Races that differ from these only in an argument are left out.
TINY = [
    f"--encoder none --pages 60 --turns 1 {chosen}"
    for chosen in (
        "--on webkb4 --only spark annotate load train",
        "--on webkb4 --only python command-warc.gz command-csv shards rest-page rest-batch",
        "--on 60x3 --only fit command-jsonl-2",
        "--on webtopics --only startup",
    )
]
