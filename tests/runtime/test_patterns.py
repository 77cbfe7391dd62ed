"""Before Python 3.11.5, as on Debian 12, `(?:ab)*+` keeps what its last, failed turn had read."""

import importlib
import pkgutil
import re
import sys
from re import _parser

import classificoogle
from classificoogle.runtime.patterns import _Late

SAFE = {_parser.ATOMIC_GROUP, _parser.LITERAL, _parser.NOT_LITERAL, _parser.IN, _parser.ANY}


def is_safe(part):
    if isinstance(part, tuple) and part[0] is _parser.POSSESSIVE_REPEAT:
        (kind, _), *more = part[1][2]
        if more or kind not in SAFE:
            return False
    return not isinstance(part, tuple | list | _parser.SubPattern) or all(map(is_safe, part))


def test_a_possessive_group_is_atomic():
    assert not is_safe(_parser.parse("x|(y(?:ab)*+)"))
    for module in pkgutil.walk_packages(classificoogle.__path__, "classificoogle."):
        if ".reading." in module.name:
            importlib.import_module(module.name)
    importlib.import_module("classificoogle.service.app")
    importlib.import_module("classificoogle.indexer.sources.readers")
    patterns = {
        f"{name}.{key}": value
        for name, module in list(sys.modules.items())
        if name.startswith("classificoogle.")
        for key, value in vars(module).items()
        if type(value) in (re.Pattern, _Late)
    }
    assert "classificoogle.indexer.sources.records.cells._URL" in patterns
    unsafe = [key for key, p in patterns.items() if not is_safe(_parser.parse(p.pattern, p.flags))]
    assert not unsafe, "write (?>...)*+"
