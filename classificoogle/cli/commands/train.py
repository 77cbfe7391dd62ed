from pathlib import Path

import click

from classificoogle.cli.console import counted, say, show_progress
from classificoogle.cli.options import common as options
from classificoogle.domain.names import check_name
from classificoogle.runtime.files import check_writable


@click.command("train")
@click.argument("corpus")
@options.method_option
@options.index_option
@click.option("--name", metavar="MODEL", help="The model's name.  [default: the corpus's]")
@click.option(
    "--output",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Also write the model to this file.",
)
@options.similarity_option
@options.encoder_option
@options.categories_option
def train_command(
    corpus: str,
    method: str | None,
    index: str | None,
    name: str | None,
    output: Path | None,
    similarity: str | None,
    encoder: str | None,
    categories: Path | None,
) -> None:
    """Train a model on a corpus, and make it the active version of its name.

    It learns from every usable labelled page that is not marked as a test page. With --categories,
    the corpus may be new or have no labelled pages. Training a semantic model again keeps its
    encoder and descriptions unless others are given.
    """
    from classificoogle.indexer.sources.definitions import read_descriptions
    from classificoogle.methods.contract import Recipe
    from classificoogle.methods.file import save_model
    from classificoogle.workflows.training import as_before, train

    descriptions = read_descriptions(categories) if categories else None
    recipe = Recipe.choose(method, index, similarity, encoder, descriptions)
    name = check_name(name, "model") if name else corpus
    if output:
        check_writable(output)
    source = options.create_corpus(corpus) if descriptions else options.open_corpus(corpus)
    if recipe.method == "semantic":
        recipe = as_before(source.engine, name, recipe)
    with show_progress() as progress:
        model = train(source, recipe, name, progress)
    info = model.info
    say(
        f"Trained {info.method} on {counted(sum(info.pages.values()), 'page')} "
        f"in {len(info.categories):,} categories."
    )
    if info.evaluation:
        say(f"Accuracy on held-out folds of those pages: {info.evaluation['accuracy']:.3f}.")
    for note in info.notes:
        say(f"Note: {note}")
    if output:
        save_model(model, output)
        say(f"Wrote {output}.")
    click.echo(info.reference)
