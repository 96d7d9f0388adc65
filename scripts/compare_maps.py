"""Map the named image sets with each method of experiments/maps/sweep.yaml, and compare them.

Writes the table and the PDF beside the sweep, and the page and the runs under --out.
"""

import shutil
import sys
from argparse import ArgumentParser
from pathlib import Path

import yaml
from joblib import Parallel, delayed

from energymap.pipeline.cli import command
from energymap.pipeline.config.composer import quote
from energymap.report.compare.groups import group_runs
from energymap.report.compare.page import write_comparison
from energymap.report.compare.runs import find_runs
from energymap.report.compare.table import Comparison
from energymap.report.tables import SWEEP, read_sweep

QUICK = {"learned": ["model.steps=20"], "dual": ["model.epochs=1"]}
QUICK_ROWS = 150


def jobs(arguments):
    """Each run's folder and overrides. Only a first seed draws figures, which the PDF needs."""
    for cell in read_sweep(arguments.folder):
        if arguments.only and cell.data not in arguments.only:
            continue
        words = cell.overrides
        if cell.data == "dsprites" and arguments.dsprites:
            words = [*words, f"dataset.path={quote(arguments.dsprites)}"]
        if arguments.quick:
            words = [*words, f"dataset.subset={QUICK_ROWS}", *QUICK.get(cell.method, [])]
        for place, seed in enumerate(cell.seeds[: 1 if arguments.quick else None]):
            folder = arguments.out / cell.data / f"{cell.method}-{seed}"
            stages = ["stages=[evaluate]"] * bool(place)
            yield folder, [*words, *stages, f"seed={seed}", f"hydra.run.dir={quote(folder)}"]


def main(argv=None):
    parser = ArgumentParser("make maps ARGS=...", description=__doc__)
    add = parser.add_argument
    add("--quick", action="store_true", help="a few rows and one seed; writes only to OUT/quick")
    add("--only", nargs="+", metavar="DATA", help="these data sets; writes only to OUT")
    add("--dsprites", metavar="FILE", help="a copy of dSprites, which spares the download")
    add("--jobs", type=int, default=2, help="runs at a time; default: %(default)s")
    add("--folder", type=Path, default=Path("experiments/maps"), help="default: %(default)s")
    add("--out", type=Path, default=Path("outputs/maps"), help="default: %(default)s")
    arguments = parser.parse_args(argv)
    notes = yaml.safe_load((arguments.folder / SWEEP).read_text(encoding="utf-8"))["notes"]
    if arguments.quick:
        arguments.out, notes = arguments.out / "quick", ["A trial, whose figures mean nothing."]
    if not (work := dict(jobs(arguments))):
        parser.error(f"--only names no data set of {arguments.folder / SWEEP}")

    codes = Parallel(arguments.jobs, batch_size=1)(map(delayed(command.main), work.values()))
    runs = [run for folder in work if folder.is_dir() for run in find_runs([folder])]
    comparison = Comparison.of(group_runs(runs), notes=notes)
    print(comparison)
    page, *portable = write_comparison(comparison, arguments.out)
    print(f"Wrote {page}")
    if not (any(codes) or arguments.quick or arguments.only):
        for path in portable:
            print(f"Wrote {shutil.copy(path, arguments.folder)}")
    return int(any(codes))


if __name__ == "__main__":
    sys.exit(main())
