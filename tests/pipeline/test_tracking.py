"""Real offline W&B runs, read back."""

import json
import sys
from collections import Counter
from functools import reduce
from pathlib import Path

import pytest
import yaml

from energymap.pipeline.tracking import dashboard

ROOT = Path(__file__).parents[2]


def logged(run):
    """The run's name, group, state, config and last values, and how often each was logged."""
    (folder,) = run.folder.glob("wandb/offline-run-*")
    found = {"summary": {}, "config": {}, "counts": Counter()}
    for record in records(folder):
        for part, items in (("summary", record.history.item), ("config", record.run.config.update)):
            for item in items:
                *outer, name = item.nested_key or [item.key]
                node = reduce(lambda node, key: node.setdefault(key, {}), outer, found[part])
                node[name] = json.loads(item.value_json)
                found["counts"][name] += 1
        if record.HasField("run"):
            found |= {"name": record.run.display_name, "group": record.run.run_group}
        if record.HasField("exit"):
            found["state"] = "failed" if record.exit.exit_code else "finished"
    return found


def records(offline_run):
    """What `wandb sync` replays: a LevelDB log, in which a record may span several blocks."""
    from wandb.proto.wandb_internal_pb2 import Record

    content = next(offline_run.glob("*.wandb")).read_bytes()
    at, pending = 7, b""
    while at < len(content):
        if (left := -at % 2**15) < 7:
            at += left
        size, kind = int.from_bytes(content[at + 4 : at + 6], "little"), content[at + 6]
        pending += content[at + 7 : at + 7 + size]
        at += 7 + size
        if kind in (1, 4):  # whole, or the last part
            yield Record.FromString(pending)
            pending = b""


@pytest.fixture(autouse=True)
def no_account(monkeypatch, tmp_path):
    monkeypatch.delenv("WANDB_API_KEY", raising=False)
    monkeypatch.setenv("NETRC", str(tmp_path / "none"))


def test_a_run_is_offline_and_logs_as_much_when_served_from_the_cache(command):
    words = "logger=wandb", "model=trial_network"
    first, again = command(*words), command(*words)
    assert first.code == 0
    assert "wandb sync" in first.err
    assert again.computed == [[]]
    for result in (first, again):
        run = logged(result.run)
        summary = run["summary"]
        assert run["state"] == "finished"
        assert run["config"]["model"]["steps"] == 40
        assert {name: summary[f"scores/{name}"] for name in first.run.scores} == first.run.scores
        assert summary["cached/train"] is (result is again)
        assert summary["embedding"]["nrows"] == 80
        assert run["counts"]["train/train_loss"] == 4
        # The dashboard shows nothing that runs lack, but for what needs labels.
        keys = [f"figures/{name}" for name in dashboard.FIGURES]
        keys += [f"train/{name}" for name in dashboard.CURVES]
        keys += [f"scores/{name}" for name in dashboard.SCORES if name != "knn_accuracy"]
        assert set(keys) <= set(summary)


def test_a_moved_offline_sweep_holds_every_file_that_a_sync_would_send(command):
    words = "-m", "logger=wandb", "model=trial", "seed=0,1", "logger.log_model=true"
    assert command(*words, "hydra.sweep.dir=before").code == 0
    moved = Path("before").rename("after")
    folders = list(moved.glob("*/wandb/offline-run-*"))
    assert len(folders) == 2
    for folder in folders:
        replayed = list(records(folder))
        assert not [record for record in replayed if record.HasField("artifact")]
        names = {file.path for record in replayed for file in record.files.files}
        files = {name: folder / "files" / name for name in names}
        (table,) = [path for name, path in files.items() if name.endswith(".table.json")]
        assert len(json.loads(table.read_text())["data"]) == 80
        assert any(name.endswith(".png") for name in names)
        model = folder.parents[1] / "model/map.safetensors"
        assert files["model/map.safetensors"].read_bytes() == model.read_bytes()
        for path in files.values():
            assert path.resolve(strict=True).is_relative_to(folder.resolve())


def test_three_jobs_of_which_the_second_raises(command, monkeypatch):
    monkeypatch.setenv("FAULTY_SEED", "1")
    result = command("-m", "logger=wandb", "model=trial", "seed=0,1,2")
    runs = [logged(run) for run in result.runs]
    assert result.code == 1
    assert [run["state"] for run in runs] == ["finished", "failed", "finished"]
    assert [run["name"] for run in runs] == ["seed=0", "seed=1", "seed=2"]
    assert [run["config"]["seed"] for run in runs] == [0, 1, 2]
    assert [run["group"] for run in runs] == [result.runs[0].folder.parent.name] * 3
    assert "a fault in the model" in runs[1]["summary"]["error"]
    assert "Traceback" in (result.runs[1].folder / "run.log").read_text()
    assert "Job 1 failed: RuntimeError: a fault in the model" in result.out


def test_a_machine_without_wandb_runs_with_logging_off(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "wandb", None)
    assert command("model=trial_network").code == 0
    assert "logger=none" in command("logger=wandb").err


def test_the_dashboard_builds_without_a_server(command):
    pytest.importorskip("wandb_workspaces")
    assert "Nothing was sent" in command.exactly("dashboard", "someone").out


def test_the_sweep_file_names_real_settings_and_a_logged_score(command):
    sweep = yaml.safe_load((ROOT / "docs/wandb_sweep.yaml").read_text())
    fixed = [word for word in sweep["command"] if "=" in word]
    chosen = [f"{key}={values['values'][0]}" for key, values in sweep["parameters"].items()]
    assert command.exactly("--cfg", "job", *fixed, *chosen).code == 0
    assert sweep["metric"]["name"].removeprefix("scores/") in dashboard.SCORES
