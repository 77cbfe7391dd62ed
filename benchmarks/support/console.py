"""A benchmark's arguments, and its Markdown tables."""

import argparse
from collections.abc import Callable


def argument_parser(
    docstring: str | None, *parts: Callable[..., object]
) -> argparse.ArgumentParser:
    """If there are `parts`, the argument of that name has those that the user names, or all."""
    parser = argparse.ArgumentParser(
        description=docstring, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    by_name = {part.__name__: part for part in parts}

    def named(name: str) -> Callable[..., object]:
        if name not in by_name:
            raise argparse.ArgumentTypeError(f"no part is called {name!r}")
        return by_name[name]

    if parts:
        parser.add_argument(
            "parts", nargs="*", type=named, default=parts, metavar="|".join(by_name)
        )
    return parser


def header(*cells: str) -> None:
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
