"""Fuzzing the compiled reader: python -m benchmarks.fuzz [--seconds 600] [--keep FOLDER]

It needs Linux, and clang with its runtime libraries. `--no-sanitizer` needs no clang: it fuzzes the
installed package as it is, so it sees neither memory errors nor the compiled modules' coverage.

A copy of the package is compiled with AddressSanitizer and with libFuzzer's coverage. atheris adds
the coverage of the modules that stay Python. Python takes its memory from `malloc`, so that the
sanitizer knows the bounds of each object. Tables of 64 KiB and more are mapped instead, and have
only Cython's bounds checks.

Each input goes as HTML, and as text with a URL, through `classify` of the released linear and
centroid models with evidence, junk detection and `Document.zone_texts`. A finding is a report of
the sanitizer, an exception other than a refusal, a broken invariant (tests/support/invariants.py),
an input that takes 20 seconds, or a fixed page that is read differently after the input. The run
then ends, and leaves the input in the present folder.

The seeds are the starter pages and tag soup, and the dictionary has the soup's tags and fragments.
libFuzzer's last lines give the executions and, as `cov`, the edges that were reached.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import distribution
from pathlib import Path

from benchmarks.support.console import argument_parser

TINY = ["--seconds 1 --no-sanitizer"]
ROOT = Path(__file__).resolve().parents[1]
_SANITIZE = "-fsanitize=address,fuzzer-no-link"
_LONGEST_INPUT = 4096
_WITNESS = (
    b"<title>A <b> title</title><script>a<b</script><style>c<d</style><noscript>e<f</noscript>"
    b"<!-- g>h --><p class=i>j<td>k<b>l</b>m<a href=n>o</a><img alt=p><textarea>q<r</textarea>"
)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--keep", type=Path, help="keep the build and the inputs here, for reuse")
    parser.add_argument("--no-sanitizer", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (arguments.keep or Path(temporary)).resolve()
        settings = {} if arguments.no_sanitizer else _build_with_sanitizer(folder)
        _write_seeds(folder)
        sys.exit(_run(folder, arguments.seconds, settings))


def _build_with_sanitizer(folder: Path) -> dict[str, str]:
    """Returns the variables with which Python runs that build."""
    if not shutil.which("clang"):
        sys.exit("This needs clang, or --no-sanitizer.")
    ignore = shutil.ignore_patterns("__pycache__", "*.so")
    for name in ("classificoogle", "indexer", "mappings", "service", "tests", "benchmarks"):
        shutil.copytree(ROOT / name, folder / name, ignore=ignore, dirs_exist_ok=True)
    for name in ("setup.py", "pyproject.toml", "README.md"):
        shutil.copy2(ROOT / name, folder)
    flags = {"CC": "clang", "LDSHARED": "clang -shared", "CFLAGS": _SANITIZE}
    command = [sys.executable, "setup.py", "--quiet", "build_ext", "--inplace"]
    subprocess.run(command, cwd=folder, env={**os.environ, **flags}, check=True)
    # The extensions are optional, so the build succeeds without them.
    for types in folder.glob("classificoogle/**/*.pxd"):
        if types.stem != "intrinsics" and not any(types.parent.glob(f"{types.stem}.*.so")):
            sys.exit(f"clang did not compile {types.stem}.py.")
    return {
        "LD_PRELOAD": str(distribution("atheris").locate_file("asan_with_fuzzer.so")),
        "ASAN_OPTIONS": "detect_leaks=0",  # Python does not free everything at its exit.
        "PYTHONMALLOC": "malloc",
        "PYTHONPATH": str(folder),
    }


def _write_seeds(folder: Path) -> None:
    from tests.support import soup

    (folder / "inputs").mkdir(parents=True, exist_ok=True)
    for number, page in enumerate(soup.starter_pages() + soup.bad_pages(0, 200)):
        (folder / f"inputs/seed-{number}").write_bytes(page)
    words = [form.format(tag) for tag in soup.TAGS for form in ("<{}>", "</{}>", "<{} ")]
    words += [*(f" {name}=" for name in soup.ATTRIBUTES), *soup.VALUES, *soup.WORDS]
    entries = [entry for entry in [*map(str.encode, words), *soup.FRAGMENTS] if len(entry) <= 64]
    lines = ("".join(f"\\x{byte:02x}" for byte in entry) for entry in entries)
    (folder / "dictionary").write_text("".join(f'"{line}"\n' for line in lines))


def _run(folder: Path, seconds: int, settings: dict[str, str]) -> int:
    command = [
        *(sys.executable, "-P", "-c", "from benchmarks.fuzz import fuzz; fuzz()"),
        *(str(folder / "inputs"), f"-dict={folder / 'dictionary'}", f"-max_len={_LONGEST_INPUT}"),
        *(f"-max_total_time={seconds}", "-timeout=20", "-print_final_stats=1"),
    ]
    env = {**os.environ, "PYTHONPATH": str(ROOT), "OPENBLAS_NUM_THREADS": "1", **settings}
    return subprocess.run(command, env=env, stderr=subprocess.STDOUT).returncode


def fuzz() -> None:
    """In the process that `_run` starts."""
    import atheris

    with atheris.instrument_imports(include=["classificoogle"]):
        from classificoogle.reading.scanning import scanner
        from tests.support.invariants import checked_outcomes, contents, released_models

        released_models()
    print(f"Fuzzing {scanner.__file__}", file=sys.stderr)
    witness = contents(scanner.scan(_WITNESS))

    def one_input(data: bytes) -> None:
        checked_outcomes(data)
        assert contents(scanner.scan(_WITNESS)) == witness

    atheris.Setup(sys.argv, one_input)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
