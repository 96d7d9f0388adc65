"""The commands that run no stages. Each imports what it needs when it runs."""

import time
from argparse import ArgumentParser, Namespace
from pathlib import Path

from energymap.pipeline.cli.startup import importing


def _compare_parser() -> ArgumentParser:
    parser = ArgumentParser("energymap compare", description="A page, tables and a PDF of maps.")
    add = parser.add_argument
    add("folders", nargs="+", type=Path, metavar="FOLDER", help="runs, or folders above them")
    add("-s", "--scores", type=_names, help="show these: a,b,c, or all (default: a few)")
    add("-o", "--out", type=Path, help="where to write (default: the first FOLDER)")
    parser.set_defaults(action=_compare)
    return parser


def _names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _compare(arguments: Namespace) -> None:
    from energymap.report.compare.page import write_comparison
    from energymap.report.compare.table import compare

    comparison = compare(arguments.folders, arguments.scores)
    print(comparison)
    for path in write_comparison(comparison, arguments.out or arguments.folders[0]):
        print(f"Wrote {path}")


def _transform_parser() -> ArgumentParser:
    parser = ArgumentParser("energymap transform", description="Place new rows on a saved map.")
    add = parser.add_argument
    add("run", type=Path, help="a run's folder, or its model/")
    add("file", type=Path, help="rows with the columns that the map was fitted to")
    add("overrides", nargs="*", metavar="dataset.KEY=VALUE", help="how to read the file")
    add("-o", "--out", type=Path, required=True, help="a new CSV file")
    add("-cd", "--config-dir", type=Path, help="with model=NAME, if the energy is your own")
    parser.set_defaults(action=_transform)
    return parser


def _transform(arguments: Namespace) -> None:
    with importing():
        from energymap.pipeline.cli.transform import place_file

    count = place_file(
        arguments.run, arguments.file, arguments.overrides, arguments.out, arguments.config_dir
    )
    print(f"Wrote {count:,} rows to {arguments.out}")


def _cache_parser() -> ArgumentParser:
    parser = ArgumentParser("energymap cache", description="List or clear the stage cache.")
    add = parser.add_argument
    add("verb", choices=["list", "clear"])
    add("stages", nargs="*", metavar="STAGE", help="only these stages' entries")
    add("--cache", type=Path, default=Path("outputs/cache"), help="default: %(default)s")
    parser.set_defaults(action=_cache)
    return parser


def _cache(arguments: Namespace) -> None:
    from energymap.pipeline.cache.store import Cache

    cache = Cache(arguments.cache)
    if arguments.verb == "clear":
        removed, busy = cache.clear(arguments.stages)
        print(f"Removed {removed} entries" + (f", and left {busy} in use" if busy else ""))
        return
    sizes = []
    for entry in cache.entries(arguments.stages):
        sizes.append(entry.size() / 2**20)
        written = time.strftime("%Y-%m-%d %H:%M", time.localtime(entry.folder.stat().st_mtime))
        state = "" if entry.result.exists() else "  unfinished"
        print(f"{entry.stage:<10} {entry.folder.name[:12]} {sizes[-1]:9.2f} MiB  {written}{state}")
    print(f"{len(sizes)} entries, {sum(sizes):.2f} MiB, in {cache.root}")


def _dashboard_parser() -> ArgumentParser:
    parser = ArgumentParser("energymap dashboard", description="Save a view in your W&B project.")
    add = parser.add_argument
    add("entity", help="your W&B user or team")
    add("--project", default="energymap")
    add("--online", action="store_true", help="save it; without this, only list its panels")
    parser.set_defaults(action=_dashboard)
    return parser


def _dashboard(arguments: Namespace) -> None:
    from energymap.pipeline.tracking.dashboard import workspace

    view = workspace(arguments.entity, arguments.project)
    for section in view.sections:
        print(f"{section.name}: {len(section.panels)} panels")
    print(view.save().url if arguments.online else "Nothing was sent. Add --online to save it.")


PARSERS = {
    "cache": _cache_parser,
    "compare": _compare_parser,
    "dashboard": _dashboard_parser,
    "transform": _transform_parser,
}
