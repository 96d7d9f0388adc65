"""Run what the tables under experiments/ still lack, and write them."""

import platform
import re
import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import torch
import yaml
from filelock import FileLock, Timeout

from energymap.errors import InputError
from energymap.pipeline.cli import launch
from energymap.pipeline.config.composer import Hydra, compose, composer, quote
from energymap.pipeline.messages import short_message
from energymap.pipeline.table_keys import key, record_defaults
from energymap.report import tables
from energymap.report.compare.runs import Run
from energymap.report.tables import Cell, Result

QUICK_ROWS = 600
_SAME_RESULTS = r"\+*(trainer|logger|cache|outputs)[.=]"  # overrides that leave a row's key alone


def main(argv: Sequence[str] | None = None) -> int:
    parser = ArgumentParser("make tables ARGS=...", description=__doc__)
    add = parser.add_argument
    add("overrides", nargs="*", metavar="KEY=VALUE", help="for every run, such as trainer=gpu")
    add("--only", default="", metavar="REGEX", help="run only what matches 'DATA: METHOD: SEED'")
    add("--quick", action="store_true", help="a few rows, one epoch, one seed; writes to OUT/quick")
    add("--scratch", action="store_true", help="compute stored rows and cached stages again")
    add("--no-run", action="store_true", help="only write the tables")
    add("--experiments", type=Path, default=Path("experiments"), help="default: %(default)s")
    add("--out", type=Path, default=Path("outputs/tables"), help="runs; default: %(default)s")
    arguments = parser.parse_intermixed_args(argv)
    sources = sorted(arguments.experiments.glob(f"*/{tables.PUBLISHED}"))
    if not sources:
        parser.error(f"there are no tables under {arguments.experiments}")
    try:
        with composer() as hydra:
            return _Tables(hydra, arguments).make(sources)
    except Exception as error:
        if not (message := short_message(error)):
            raise
        print(f"Error: {message}", file=sys.stderr)
        return 1


class _Tables:
    def __init__(self, hydra: Hydra, arguments: Namespace) -> None:
        self.hydra, self.arguments = hydra, arguments
        self.home = arguments.experiments
        if arguments.quick:
            self.home = arguments.out / "quick"
        elif not all(re.match(_SAME_RESULTS, word) for word in arguments.overrides):
            self.home = arguments.out / "changed"  # the stored tables keep their own settings
        self.sweeps: dict[str, list[Cell]] = {}

    def make(self, sources: list[Path]) -> int:
        failures = 0
        for source in sources:
            published = yaml.safe_load(source.read_text(encoding="utf-8"))
            if self.arguments.quick:
                published["title"] += " (a quick trial, whose figures mean nothing)"
            elif self.home != self.arguments.experiments:
                published["title"] += f" (with {' '.join(self.arguments.overrides)})"
            if (name := published["sweep"]) not in self.sweeps:
                self.sweeps[name] = tables.read_sweep(self.arguments.experiments / name)
                failures += sum(self.complete(cell, self.home / name) for cell in self.sweeps[name])
            results = tables.read_results(self.home / name)
            folder = self.home / source.parent.name
            table = tables.numbers(published, self.sweeps[name], results)
            tables.write_table(table, published, folder)
            print(f"Wrote {folder / 'table.md'}, and the same as .tex and .csv")
        return int(failures > 0)

    def complete(self, cell: Cell, folder: Path) -> int:
        """Run the cell's missing seeds, and count those that fail."""
        arguments = self.arguments
        cell.overrides += arguments.overrides
        config = compose(cell.overrides)
        if arguments.quick:
            cell.seeds = cell.seeds[:1]
            cell.overrides.append(f"dataset.subset={QUICK_ROWS}")
            if "finetune" in config["model"]:
                epochs = int(config["model"]["epochs"] != 0)
                cell.overrides += [f"model.epochs={epochs}", "model.finetune.epochs=1"]
            config = compose(cell.overrides)
        cell.key = key(config, folder)
        failures = 0
        for seed in [] if arguments.no_run else cell.seeds:
            if not re.search(arguments.only, title := f"{cell.data}: {cell.method}: {seed}"):
                continue
            runs = arguments.out / f"{cell.key}-{seed}"
            runs.parent.mkdir(parents=True, exist_ok=True)
            # Several commands may share the work: each skips what another is running.
            with suppress(Timeout), FileLock(runs.with_suffix(".lock"), blocking=False):
                if arguments.scratch or (cell.key, seed) not in tables.read_results(folder):
                    print(title, flush=True)
                    if result := self.run(cell, seed, runs):
                        with FileLock(arguments.out / "results.lock") as lock:
                            record_defaults(config, folder)
                            tables.add_result(folder, result, lock)
                    failures += result is None
        return failures

    def run(self, cell: Cell, seed: int, folder: Path) -> Result | None:
        words = [*cell.overrides, f"seed={seed}", "stages=[evaluate]"]
        words += [
            f"hydra.run.dir={quote(folder)}",
            *["force=[all]"] * self.arguments.scratch,
        ]
        started = time.process_time()
        try:
            if launch.launch(self.hydra, words, multirun=False):
                return None
        except InputError as error:
            print(f"Error: {error}", file=sys.stderr)
            return None
        seconds, run = time.process_time() - started, Run.open(folder)
        machine = {
            "processor": _processor(),
            "threads": torch.get_num_threads(),
            "torch": run.environment["packages"]["torch"],
            "trainer": [word for word in cell.overrides if word.startswith("trainer")],
            "cached": [name for name, stage in run.stages.items() if stage["cached"]],
        }
        scores = {name: score and round(score, 5) for name, score in run.scores.items()}
        return Result(cell.data, cell.method, seed, cell.key, scores, round(seconds, 1), machine)


def _processor() -> str:
    with suppress(OSError):
        if name := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            return name[1]
    return platform.processor()


if __name__ == "__main__":
    sys.exit(main())
