import os
import sys
import tempfile
from functools import cache
from pathlib import Path

from benchmarks import speed
from benchmarks.speed import command, engine, python, rest, spark, training
from benchmarks.speed.inputs import Corpus
from benchmarks.speed.race import COLUMNS, cells, run
from benchmarks.support.console import argument_parser, header, row

# Spark is last, since its JVM stays until the end.
RACES = [race for each in (python, command, rest, engine, training, spark) for race in each.RACES]


def main() -> None:
    parser = argument_parser(speed.__doc__)
    parser.epilog = "races, and their corpora:\n" + "\n".join(
        f"  {race.name:20}{' '.join(race.corpora)}" for race in RACES
    )
    parser.add_argument("--only", nargs="+", default=[""], metavar="RACE", help="or its beginning")
    parser.add_argument("--on", nargs="+", metavar="CORPUS", help="in place of each race's own")
    parser.add_argument("--models", type=Path, metavar="FOLDER", help="keeps and reuses them")
    parser.add_argument("--method", help="in place of the default")
    parser.add_argument("--encoder", help="likewise")
    parser.add_argument("--pages", type=int, default=30_000, help="in a long input; fewer if large")
    parser.add_argument("--turns", type=int, default=5, help="at most")
    parser.add_argument("--seconds", type=float, default=12, help="after which no turn starts")
    options = parser.parse_args()
    for start in options.only:
        if not any(race.name.startswith(start) for race in RACES):
            parser.error(f"no race begins with {start!r}")
    chosen = (race for race in RACES if race.name.startswith(tuple(options.only)))
    heats = [(race, name) for race in chosen for name in options.on or race.corpora]
    choices = {name: value for name in ("method", "encoder") if (value := getattr(options, name))}
    # Or a checkout would be compiled at every start, and the peers' installed packages would not.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

    with tempfile.TemporaryDirectory() as folder:
        (models := (options.models or Path(folder)).resolve()).mkdir(parents=True, exist_ok=True)
        corpus = cache(lambda name: Corpus(name, options.pages, choices, models))
        header("Race", "Input", *COLUMNS)
        failures = 0
        for race, name in heats:
            try:
                turns = run(race, corpus(name), options.turns, options.seconds)
            except SystemExit as failure:
                failures += 1
                print(f"{race.name} failed on {name}: {failure}", file=sys.stderr)
            else:
                row(f"`{race.name}`", f"`{name}`", *cells(turns))
    print(f"\nThe load was {os.getloadavg()[2]:.1f}.")
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
