"""Measure what sweeps promise, through the command itself.

reuse   a sweep on a learned energy trains once, and its repeat computes nothing
kills   runs killed at random moments resume to the embedding of an unbroken run
shards  two processes give the distances of one, and refine faster
"""

import argparse
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

from energymap.report.compare.runs import find_runs
from energymap.stages.fitted import FittedMap

COMMAND = [sys.executable, "-m", "energymap"]
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}


def run(folder, *words, **environment):
    """Seconds, and the command's runs."""
    launched, started = time.time(), time.perf_counter()
    done = subprocess.run([*COMMAND, *words], cwd=folder, env=os.environ | environment, **QUIET)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - started, [r for r in find_runs([folder]) if r.launched > launched]


def computed(runs):
    return Counter(k for r in runs for k, v in r.stages.items() if not v["cached"] and k != "load")


def reuse(folder, options):
    sweep = "-m dataset=swiss_roll model=eqm_mlp metric=barrier,affine embed.n_components=1,2,3"
    first, runs = run(folder, *sweep.split())
    second, repeats = run(folder, *sweep.split())
    print(f"first sweep: {first:.1f} s, computed {dict(computed(runs))}")
    print(f"its repeat:  {second:.1f} s, computed {dict(computed(repeats))}: {second / first:.3f}x")
    return computed(runs)["train"] == 1 and not computed(repeats) and second <= first / 5


def kills(folder, options):
    words = [
        *("dataset=spiral", "dataset.n=300", "route.anchors=40", "refine.steps=3"),
        *("model=eqm_mlp", "model.width=32", "model.steps=400", "model.check_every=50"),
        "trainer.progress=false",
    ]
    _, (unbroken,) = run(folder, *words)
    expected = (unbroken.folder / "embedding.csv").read_bytes()
    seconds = {stage: timing["seconds"] for stage, timing in unbroken.stages.items()}
    # Each stage once, since most are too brief for chance to hit; then by their length.
    draw = random.Random(0)
    stages = list(seconds)[1:]
    stages += draw.choices(stages, [seconds[stage] for stage in stages], k=options.kills)
    equal, landed = 0, Counter()
    for number, stage in enumerate(stages[: options.kills]):
        sent = draw.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
        before, delay = (
            list(seconds)[list(seconds).index(stage) - 1],
            draw.random() * seconds[stage],
        )
        code = 0
        while code == 0:  # it finished first
            place = Path(tempfile.mkdtemp(dir=folder))
            code, last = _kill(place, words, before, delay, sent)
            delay /= 2
        _, (resumed,) = run(place, *words)
        same = (resumed.folder / "embedding.csv").read_bytes() == expected
        clean = code == (-sent if sent == signal.SIGKILL else 128 + sent)
        equal += same and clean
        during = next(iter(list(seconds)[list(seconds).index(last) + 1 :]), "the end")
        landed[during] += 1
        print(f"{number:2} {sent.name:8} in {during:10} exit {code:4}, same embedding: {same}")
    print(f"{equal} of {options.kills} resumed to the same bytes; kills landed in {dict(landed)}")
    return equal == options.kills


def _kill(folder, words, after, delay, sent):
    """Signal a run `delay` seconds after a stage. Gives its exit code and last finished stage."""
    with subprocess.Popen([*COMMAND, *words], cwd=folder, start_new_session=True, **QUIET) as job:
        next(line for line in job.stderr if line.startswith(after))
        time.sleep(delay)
        os.killpg(job.pid, sent)  # as a terminal or a scheduler does
        finished = [line.split()[0] for line in job.stderr if line.endswith((" s\n", "cached\n"))]
    return job.returncode, [after, *finished][-1]


def shards(folder, options):
    words = f"dataset=swiss_roll route.anchors={options.anchors} trainer=cpu logger=none".split()
    seconds, distances = [], []
    for devices in (1, 2):
        threads = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
        _, (done,) = run(
            folder, *words, f"trainer.devices={devices}", f"cache={devices}c", **threads
        )
        seconds.append(done.stages["refine"]["seconds"])
        distances.append(FittedMap.load(done.folder / "model").distances())
        pairs = done.scores["refined_pairs"]
        print(f"{devices} process(es) refined {pairs:.0f} pairs in {seconds[-1]:.1f} s")
    difference = np.abs(distances[0] - distances[1]).max() / distances[0].max()
    print(f"speed-up {seconds[0] / seconds[1]:.2f}x; distances differ by {difference:.1e} at most")
    return difference < 1e-9 and seconds[0] >= 1.6 * seconds[1]


def main():
    parts = {part.__name__: part for part in (reuse, kills, shards)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="default: all")
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--anchors", type=int, default=64, help="for shards")
    options = parser.parse_args()
    if not set(options.parts) <= set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    # A background job inherits an ignored Ctrl-C, and would pass that on.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.stdout.reconfigure(line_buffering=True)
    missed = []
    for name in options.parts or parts:
        with tempfile.TemporaryDirectory() as folder:
            print(f"== {name}")
            missed += [] if parts[name](Path(folder), options) else [name]
    sys.exit(f"Missed its target: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
