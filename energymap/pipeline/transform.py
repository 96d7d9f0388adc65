"""`energymap transform`: a new file's rows on a saved map."""

from pathlib import Path
from typing import Any

from hydra.types import RunMode

from energymap.context import Context
from energymap.data.assembly import READERS
from energymap.data.tables import read_parquet, read_text
from energymap.errors import InputError
from energymap.pipeline.launch import CONFIG, composer, keys, literal, quote
from energymap.pipeline.saved import open_model, run_of
from energymap.pipeline.schemas import build, resolve
from energymap.report.files import write_embedding

# These turn a file's content into features, so they must be as they were for the map.
INHERITED = ("image_size", "image_shape", "log_counts")


def place_file(
    folder: Path, file: Path, overrides: list[str], out: Path, config_dir: Path | None
) -> int:
    if out.exists():
        raise InputError(f"{out} exists already: name a new file")
    overrides = list(map(literal, overrides))
    with composer(config_dir) as hydra:
        chosen = ["dataset=file", f"dataset.path={quote(file)}", *overrides]
        config = resolve(hydra.compose_config(CONFIG, chosen, RunMode.RUN))
    fitted, own = open_model(folder), keys(overrides)
    for key, value in _as_fitted(folder, file).items():
        if f"dataset.{key}" not in own:
            config["dataset"][key] = value
    dataset = build(config, "dataset").load(config["seed"])
    context = Context(build(config, "trainer").device_type(), progress=True)
    write_embedding(out, fitted.transform(dataset.features, context), dataset.columns)
    for note in dataset.notes:
        print(note)
    return len(dataset.features)


def _as_fitted(folder: Path, file: Path) -> dict[str, Any]:
    if (run := run_of(folder)) is None:
        return {}
    options = {key: value for key, value in run.settings["dataset"].items() if key in INHERITED}
    if run.features and READERS.get(file.suffix.lower()) in (read_text, read_parquet):
        options["features"] = run.features  # by name, whatever their order in the new file
    return options
