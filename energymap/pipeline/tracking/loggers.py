"""The `logger` group: one W&B run for each job, or none."""

import glob
import logging
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from energymap.environment import environment_variables
from energymap.errors import InputError, require_choice, require_count
from energymap.records import Record

log = logging.getLogger(__name__)


class Tracker:
    """Records nothing."""

    def curve(self, stage: str, values: Mapping[str, float], step: int) -> None:
        pass

    def summarise(self, values: Mapping[str, Any]) -> None:
        pass

    def publish(self, folder: Path) -> None:
        """Log the figures, the embedding and the model in a finished run's folder."""


@dataclass(eq=False)
class Silent(Record):
    @contextmanager
    def track(self, folder: Path, name: str, group: str | None, config: dict) -> Iterator[Tracker]:
        yield Tracker()


@dataclass(eq=False)
class Wandb(Record):
    mode: str = "offline"  # only `online` sends anything, whatever WANDB_MODE says
    project: str = "energymap"
    entity: str | None = None
    group: str | None = None  # by default, the name of the sweep's folder
    table_rows: int = 10_000  # of the embedding, evenly spaced; 0 logs no table
    log_model: bool = False  # model/, which contains rows of the data

    def __post_init__(self) -> None:
        require_choice("logger.mode", self.mode, ["offline", "online"])
        require_count("logger.table_rows", self.table_rows, minimum=0)
        if find_spec("wandb") is None:
            raise InputError("wandb is not installed: install it, or run with logger=none")

    @contextmanager
    def track(self, folder: Path, name: str, group: str | None, config: dict) -> Iterator[Tracker]:
        environment = {
            "WANDB_MODE": self.mode,
            "WANDB_ERROR_REPORTING": "false",
            # Where artifacts are staged, in place of the home folder.
            "WANDB_DATA_DIR": str(folder / "wandb"),
        }
        with environment_variables(environment):
            import wandb

            try:
                run = wandb.init(
                    dir=folder,
                    name=name,
                    group=self.group or group,
                    config=config,
                    project=self.project,
                    entity=self.entity,
                    settings={"mode": self.mode, "silent": True},
                )
            except wandb.Error as error:
                raise InputError(f"W&B did not start: {error}") from error
            exit_code = 1
            try:
                yield WandbTracker(run, self)
                exit_code = 0
            finally:
                online = self.mode == "online"
                where = (
                    run.url
                    if online
                    else f"offline; upload with: wandb sync {run.settings.sync_dir}"
                )
                run.finish(exit_code)
            if group is None or online:
                log.info("W&B: %s", where)


class WandbTracker(Tracker):
    def __init__(self, run: Any, settings: Wandb) -> None:
        self.run, self.settings = run, settings
        self._stages: set[str] = set()

    def curve(self, stage: str, values: Mapping[str, float], step: int) -> None:
        if stage not in self._stages:  # each stage counts its own steps
            self._stages.add(stage)
            self.run.define_metric(f"{stage}/*", step_metric=f"{stage}/step")
        point = {f"{stage}/{key.removeprefix(f'{stage}/')}": v for key, v in values.items()}
        self.run.log(point | {f"{stage}/step": step})

    def summarise(self, values: Mapping[str, Any]) -> None:
        self.run.log(dict(values))

    def publish(self, folder: Path) -> None:
        """Offline, nothing is an artifact: those are staged at absolute paths, so a sync would
        lose them once the folder had moved."""
        import pandas as pd
        import wandb

        offline = self.settings.mode == "offline"
        figures = sorted(folder.glob("figures/*.png"))
        media: dict[str, Any] = {f"figures/{p.stem}": wandb.Image(str(p)) for p in figures}
        if rows := min(self.settings.table_rows, wandb.Table.MAX_ARTIFACT_ROWS):
            table = pd.read_parquet(folder / "embedding.parquet")
            # W&B checks each cell's type: ten times faster in plain rows, where none may be None.
            gaps = bool(table.isna().to_numpy().any())
            cells = table.iloc[:: -(-len(table) // rows)].itertuples(index=False, name=None)
            media["embedding"] = wandb.Table(list(table), list(cells), optional=gaps)
            if offline:  # a table that is one of the run's files already gets no artifact
                media["embedding"].bind_to_run(self.run, "embedding", self.run.step)
        self.run.log(media)
        if self.settings.log_model and (model := folder / "model").is_dir():
            if offline:
                copy = shutil.copytree(model, Path(self.run.dir, "model"))
                for file in copy.iterdir():
                    self.run.save(glob.escape(str(file)), base_path=self.run.dir, policy="now")
            else:
                self.run.log_artifact(model, f"model-{self.run.id}", type="model")
