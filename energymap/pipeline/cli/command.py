"""The `energymap` command. Whatever is slow to import waits until the arguments are parsed."""

import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from importlib import import_module
from importlib.resources import files
from pathlib import Path

from energymap import __version__, catalog
from energymap.pipeline.cli import tools
from energymap.pipeline.cli.startup import importing

DESCRIPTION = """\
Map data along the geodesics of an energy. Settings are Hydra overrides.

  energymap                                           the paper's spiral
  energymap dataset=file dataset.path=points.csv      your own rows
  energymap dataset=usps model=eqm_mlp stages=[train] stop early; a later run reuses the result
  energymap -m model=kde,isomap seed=0,1,2            a sweep
  energymap dataset=usps --cfg job                    show every setting, and run nothing

Other commands, each with its own --help:

  energymap compare FOLDER...                         a table and a page of maps
  energymap transform RUN FILE -o OUT.csv             place new rows on a saved map
  energymap repeat RUN [KEY=VALUE...]                 run again from a run's folder
  energymap cache list|clear                          the stage cache
  energymap dashboard                                 the W&B dashboard"""


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    name = words.pop(0) if words and words[0] in ("repeat", *tools.PARSERS) else None
    parser = tools.PARSERS[name]() if name in tools.PARSERS else _parser(repeat=bool(name))
    arguments = parser.parse_intermixed_args(words)

    from energymap.pipeline.messages import short_message
    from energymap.training.distributed.signals import Interrupted, interruptible

    try:
        with interruptible():
            return arguments.action(arguments) or 0
    except Interrupted as stop:
        print("Interrupted. The same command goes on from the last checkpoint.", file=sys.stderr)
        return int(stop.code or 1)
    except Exception as error:
        if not (message := short_message(error)):
            raise
        print(f"Error: {message}", file=sys.stderr)
        return 1


def _parser(repeat: bool) -> ArgumentParser:
    if repeat:
        parser = ArgumentParser("energymap repeat", description="Run again from a run's folder.")
        parser.add_argument("run", type=Path)
    else:
        parser = ArgumentParser(
            "energymap",
            description=DESCRIPTION,
            epilog=_groups(),
            formatter_class=RawDescriptionHelpFormatter,
        )
    parser.set_defaults(action=_run, repeat=repeat)
    add = parser.add_argument
    add("overrides", nargs="*", metavar="KEY=VALUE")
    add("-m", "--multirun", action="store_true", help="sweep over comma-separated values")
    add("-cd", "--config-dir", type=Path, metavar="FOLDER", help="your own options and modules")
    add("-c", "--cfg", choices=["job", "hydra", "all"], help="show the config instead of running")
    add("-p", "--package", metavar="KEY", help="with --cfg, show only this part")
    add("--resolve", action="store_true", help="with --cfg, resolve interpolations")
    add("--version", action="version", version=f"energymap {__version__}")
    return parser


def _groups() -> str:
    folders = [entry.name for entry in files("energymap.conf").iterdir() if entry.is_dir()]
    options = {group: catalog.names(group) for group in sorted(folders)}
    lines = [f"  {group:<11} {', '.join(names)}" for group, names in options.items() if names]
    return "\n".join(["groups, chosen as GROUP=OPTION:", *lines])


def _run(arguments: Namespace) -> int:
    with importing():
        from energymap.pipeline.cli import launch
        from energymap.pipeline.config.composer import CONFIG, composer

        if not arguments.cfg:
            import_module("energymap.pipeline.job")

    own = list(map(launch.literal, arguments.overrides))
    with composer(arguments.config_dir) as hydra:
        if arguments.repeat:
            from energymap.pipeline.cli.repeat import overrides_to_repeat

            overrides, data = overrides_to_repeat(arguments.run, own)
        else:
            overrides, data = launch.with_default_experiment(own), None
        if arguments.cfg:
            shown = arguments.cfg, arguments.package, arguments.resolve
            hydra.show_cfg(CONFIG, overrides, *shown)
            return 0
        return launch.launch(hydra, overrides, arguments.multirun, data)
