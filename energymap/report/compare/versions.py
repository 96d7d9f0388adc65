"""Tells runs apart whose settings are equal, but whose files changed between them."""

import json
from collections import defaultdict
from dataclasses import dataclass, field

from energymap.report.compare.runs import Run


@dataclass
class Version:
    """One content of a data set."""

    name: str
    first: Run
    source: str | None = None  # the hash of its file, where runs drew a subset
    drawn: dict[int | None, str] = field(default_factory=dict)  # the rows' fingerprint, by seed

    def admits(self, runs: list[Run]) -> bool:
        source = runs[0].contents.get("data")
        agree = [self.drawn[_draw(run)] == run.data for run in runs if _draw(run) in self.drawn]
        return all(agree) and (None in (source, self.source) or source == self.source)


def data_versions(runs: list[Run]) -> list[Version]:
    """The version of each run's data. `runs` come oldest first.

    Generated rows and subsets differ from seed to seed, so there a changed fingerprint proves
    nothing unless the seed is the same. The seeds of one command are therefore placed together.
    """
    batches: dict[tuple, list[Run]] = defaultdict(list)
    seen: dict[tuple, list[str]] = defaultdict(list)
    for run in runs:
        if run.data:
            batch = _named(run), run.launched, run.contents.get("data")
            if run.data not in (earlier := seen[*batch, _draw(run)]):
                earlier.append(run.data)
            batches[*batch, earlier.index(run.data)].append(run)

    versions: dict[str, list[Version]] = defaultdict(list)
    whole_files: dict[str, Version] = {}
    of_run: dict[int, Version] = {}
    for (named, *_), members in batches.items():
        first, known = members[0], versions[named]
        # Equal rows are one data set, however their file's path was spelled.
        version = whole_files.get(str(first.data)) or next(
            (each for each in reversed(known) if each.admits(members)),
            Version(f"version {len(known) + 1}", first),
        )
        if not any(version is each for each in known):
            known.append(version)
        version.source = version.source or first.contents.get("data")
        version.drawn |= {_draw(run): str(run.data) for run in members}
        if _draw(first) is None:
            whole_files[str(first.data)] = version
        of_run |= dict.fromkeys(map(id, members), version)

    # A job that never read its data goes with the last job before it that did.
    latest = {named: known[0] for named, known in versions.items()}
    placed = []
    for run in runs:
        named = _named(run)
        latest[named] = of_run.get(id(run)) or latest.get(named) or Version("version 1", run)
        placed.append(latest[named])
    return placed


def file_versions(runs: list[Run]) -> list[dict[str, str]]:
    """The same for weights, a saved model and the user's code, each counted under its own name."""
    known: dict[str, list[str]] = defaultdict(list)
    found = []
    for run in runs:
        model = run.settings.get("model", {})
        names = {
            "weights": model.get("weights"),
            "saved model": run.settings.get("saved"),
            "your code": [model.get("network"), run.choices],
        }
        versions = {}
        for kind in [kind for kind in names if kind in run.contents]:
            if run.contents[kind] not in (digests := known[json.dumps([kind, names[kind]])]):
                digests.append(run.contents[kind])
            versions[kind] = f"version {digests.index(run.contents[kind]) + 1}"
        found.append(versions)
    return found


def _named(run: Run) -> str:
    """The data set as the settings name it. Those left unset may be unknown to older runs."""
    settings = {k: v for k, v in run.settings["dataset"].items() if v and k != "_target_"}
    return json.dumps([run.choices["dataset"], settings], sort_keys=True)


def _draw(run: Run) -> int | None:
    """The seed, unless the rows are a whole file's and so the same for every seed."""
    whole = run.choices["dataset"] == "file" and not run.settings["dataset"].get("subset")
    return None if whole else run.settings["seed"]
