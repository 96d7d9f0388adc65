"""`energymap transform`: a new file's rows on a saved map."""

from pathlib import Path
from typing import Any

from energymap.context import Context
from energymap.data.readers.assembly import READERS
from energymap.data.readers.h5ad import read_h5ad
from energymap.errors import InputError
from energymap.pipeline.cli.launch import literal
from energymap.pipeline.config.composer import compose, composer, keys, quote
from energymap.pipeline.config.schemas import build
from energymap.pipeline.saved import as_fitted, open_model, require_same_columns, run_of
from energymap.report.files import write_embedding

# These turn a file's content into features, so they must be as they were for the map.
INHERITED = ("image_size", "image_shape", "log_counts", "missing")


def place_file(
    folder: Path, file: Path, overrides: list[str], out: Path, config_dir: Path | None
) -> int:
    if out.exists():
        raise InputError(f"{out} exists already: name a new file")
    overrides = list(map(literal, overrides))
    with composer(config_dir):  # a model may import its network from config_dir as it opens
        config = compose(["dataset=file", f"dataset.path={quote(file)}", *overrides])
        build(config, "model")
        fitted, own = open_model(folder), keys(overrides)
        inherited = {k: v for k, v in _inherited(folder, file).items() if f"dataset.{k}" not in own}
        if (array := inherited.get("array", "")).startswith("obsm/"):
            raise InputError(
                f"the map was fitted to {array}, whose axes differ from file to file. If {file} "
                f"has the same axes, add dataset.array={array}. If not, fit the map with "
                "dataset.array=X."
            )
        config["dataset"] |= inherited
        dataset = as_fitted(build(config, "dataset"), folder).load(config["seed"])
        if "dataset.features" not in own:
            require_same_columns(folder, dataset)
    context = Context(build(config, "trainer").device_type(), progress=True)
    write_embedding(out, fitted.transform(dataset.features, context), dataset.columns)
    for note in dataset.notes:
        print(note)
    return dataset.features.shape[0]


def _inherited(folder: Path, file: Path) -> dict[str, Any]:
    reader, options = READERS.get(file.suffix.lower()), {}
    if run := run_of(folder):
        options = {key: value for key, value in run.settings["dataset"].items() if key in INHERITED}
        applies = {
            "image_shape": file.is_dir(),
            "pixel_range": not file.is_dir(),  # a picture's format fixes its range
            "array": reader is read_h5ad,
        }
        options |= {key: value for key, value in run.settled.items() if applies[key]}
    return options
