import errno
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import pytest

from energymap.pipeline.cache import sources
from energymap.pipeline.cache.store import Cache
from energymap.stages import dual
from energymap.stages.energy_map import STAGES

KEY = "0" * 32
ALL = list(STAGES[1:])


def test_only_what_depends_on_a_change_is_computed_again(command, table):
    data = table()
    first = command(*data)
    assert first.computed == [ALL]
    again = command(*data, "trainer.progress=false")
    assert again.computed == [[]]
    assert again.embedding() == first.embedding()
    assert command(*data, "embed=stress").computed == [["embed", "evaluate", "report"]]
    assert command(*data, "model.bandwidth=0.3").computed[0][:2] == ["train", "calibrate"]
    assert command(*data, "trainer.precision=bf16-mixed").computed == [["train"]]

    stamp = os.stat("points.csv")
    table(seed=1)
    os.utime("points.csv", ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    changed = command(*data)
    assert changed.computed == [ALL]
    assert changed.run.data != first.run.data


def test_an_edit_to_a_user_s_module_or_its_import_is_not_served_an_old_result(command):
    Path("mine/model").mkdir(parents=True)
    Path("mine/model/edited.yaml").write_text("defaults: [/schema@_here_: edited.Edited]")
    source = (
        "from energymap.energies.kde import KernelDensity\n"
        "class Edited(KernelDensity):\n"
        "    def unused(self): import beside\n"
    )

    def computed(name, text):
        Path("mine", name).write_text(text)
        sources._read.cache_clear()  # as in a new process
        return command("--config-dir", "mine", "model=edited", "stages=[train]").computed[0]

    assert computed("edited.py", source) == ["encode", "train"]
    assert computed("unrelated.py", "LIMIT = 1") == []
    assert computed("edited.py", source + "LIMIT = 2") == ["train"]
    assert computed("beside.py", "LIMIT = 3") == ["train"]


@pytest.mark.parametrize(
    ("file", "stage"),
    [
        ("training/eqm/loop.py", "train"),  # imported only within a function
        ("embedding/mds.py", "embed"),
        ("stages/assess.py", "evaluate"),
        ("report/page/report.html.jinja", "report"),
    ],
)
def test_an_edit_to_the_package_spares_an_energy_that_it_cannot_affect(
    command, monkeypatch, file, stage
):
    command("model=trial_network")
    read, edited = sources._read, sources.PACKAGE / file
    monkeypatch.setattr(sources, "_read", lambda path: read(path) + "!" * (path == edited))
    (computed,) = command("model=trial_network").computed
    assert stage in computed
    assert ("train" in computed) == (stage == "train")


@pytest.mark.parametrize("stage", [dual.train, dual.finetune])
def test_a_stage_depends_on_what_it_imports_as_it_runs(monkeypatch, stage):
    before = sources.code_digest(stage, {})
    read, edited = sources._read, sources.PACKAGE / "training/autoencoder/loop.py"
    monkeypatch.setattr(sources, "_read", lambda path: read(path) + "!" * (path == edited))
    assert sources.code_digest(stage, {}) != before


def test_stop_early_then_go_on_then_force(command):
    stopped = command("stages=[train]")
    assert (stopped.code, stopped.run.status) == (0, "stopped")
    assert stopped.computed == [["encode", "train"]]
    assert command().computed == [ALL[2:]]
    assert command("-m", "force=[route]", "logger=none,none").computed == [["route"], []]


def test_a_damaged_entry_is_computed_again(command):
    first = command()
    cut, flipped = (next(Path("outputs/cache", s).glob("*/result*")) for s in ("train", "route"))
    cut.write_bytes(cut.read_bytes()[:100])
    content = bytearray(flipped.read_bytes())
    content[-9] ^= 1
    flipped.write_bytes(content)
    again = command()
    assert again.computed == [["train", "route"]]
    assert again.embedding() == first.embedding()


def test_a_full_disk_is_explained_and_leaves_earlier_results_whole(command, monkeypatch):
    command("hydra.run.dir=run")
    files = [path for path in Path().rglob("*.*") if path.is_file() and ".hydra" not in path.parts]
    before = {path: path.read_bytes() for path in files if path.suffix != ".log"}
    write = Path.write_bytes

    def fill(path, content):
        write(path, content[:10])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", fill)
        result = command("hydra.run.dir=run", "seed=1")
    assert (result.code, result.run.status) == (1, "failed")
    assert "disk is full" in result.err
    assert "Traceback" not in result.err
    assert before == {path: path.read_bytes() for path in before}
    assert not list(Path().rglob(".partial*"))
    assert command("hydra.run.dir=run", "seed=1").run.path.name == "run.json"
    assert not Path("run/attempt.json").exists()


def test_list_and_clear_touch_only_entries(command):
    command("stages=[train]")
    precious = Path("outputs/cache/train/notes/result.safetensors")
    precious.parent.mkdir()
    precious.touch()
    assert "2 entries" in command.exactly("cache", "list").out
    assert "Removed 1" in command.exactly("cache", "clear", "train").out
    assert command("stages=[train]").computed == [["train"]]
    assert "Removed 2" in command.exactly("cache", "clear").out
    assert precious.exists()


def test_an_entry_in_use_is_neither_cleared_nor_computed_twice(tmp_path):
    cache, started, finish = Cache(tmp_path), Event(), Event()

    def slow(checkpoints):
        started.set()
        finish.wait(60)
        return "first"

    with ThreadPoolExecutor() as pool:
        first = pool.submit(cache.fetch, "train", KEY, slow)
        started.wait(60)
        second = pool.submit(cache.fetch, "train", KEY, lambda checkpoints: "second")
        assert cache.clear() == (0, 1)
        finish.set()
    assert (first.result(), second.result()) == (("first", False), ("first", True))
