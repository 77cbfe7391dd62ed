"""What the product says to people, and what they type."""

import ast

from tests.support.corpora import ROOT

_MEANT = {"Travel": "trips", "Food": ""}
TYPED_LISTS = {
    "- Travel: trips\n* Food": _MEANT,
    "•\tTravel: trips\n•Food": _MEANT,
    "1. Travel: trips\n2.\tFood": _MEANT,
    "(a) Travel: trips\n(b) Food": _MEANT,
    "9)Travel: trips\n10) Food": _MEANT,
    "A. Travel: trips\n\nB. Food": _MEANT,
    "A) Travel: trips\nB) Food": _MEANT,
    "1. Liga: top\n2. Liga": {"1. Liga": "top", "2. Liga": ""},
} | {
    "\n".join(names): dict.fromkeys(names, "")
    for names in (
        ["1. FC Köln", "-1", "2.5 inch", "*nix"],
        ["1. FC Köln", "2. Bundesliga", "Tennis"],
        ["E. coli", "S. aureus"],
        ["A. Lincoln", "B. Obama", "Others"],
    )
}


def strings():
    """Each string in the source with its file, but docstrings and the CLI's own. * is filled in."""
    for folder in ("classificoogle", "indexer", "service"):
        for path in (ROOT / folder).rglob("*.py"):
            if "cli" not in (name := path.relative_to(ROOT)).parts:
                yield from ((str(name), text) for text in _strings_in(path.read_text()))


def _strings_in(source):
    nodes = list(ast.walk(ast.parse(source)))
    passed_over = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if isinstance(node, ast.JoinedStr):
            passed_over.update(node.values)
            yield "".join(p.value if isinstance(p, ast.Constant) else "*" for p in node.values)
        elif isinstance(node, ast.Constant) and node not in passed_over:
            yield str(node.value)
