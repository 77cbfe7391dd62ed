"""The examples in the manual, for the tests that run them."""

import re

from tests.support.corpora import ROOT


def code_blocks(page, language):
    text = (ROOT / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def python_example(word):
    """The one example in the Python guide that has this word."""
    [code] = [code for code in code_blocks("docs/python.md", "python") if word in code]
    return code
