"""The names of columns, arrays and sheets: matching what a user typed, and listing them."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from unicodedata import normalize

from energymap.errors import InputError


def key(name: str) -> str:
    """Equal for names that differ only in case, spaces and Unicode form."""
    return " ".join(normalize("NFKC", name).split()).casefold()


def words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def unique_names(names: Iterable[object]) -> list[str]:
    unique: dict[str, None] = {}
    for given in names:
        name, copy = str(given).strip(), 1
        while name in unique:
            copy += 1
            name = f"{str(given).strip()} ({copy})"
        unique[name] = None
    return list(unique)


def listing(names: Sequence[str], most: int = 12) -> str:
    if len(names) > most:
        names = [*names[: most - 4], "...", *names[-4:]]
    return ", ".join(names) or "none"


def find(setting: str, wanted: str, names: Sequence[str]) -> str:
    """The one name that `wanted` means, whatever its case and spaces."""
    found = [wanted] if wanted in names else [n for n in names if key(n) == key(wanted)]
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f"dataset.{setting}={wanted} may mean {' or '.join(found)}: spell it so")
    close = "".join(f" Did you mean {name}?" for name in get_close_matches(wanted, names, 1))
    raise InputError(f"dataset.{setting}: there is no {wanted} among: {listing(names)}.{close}")


def find_all(setting: str, patterns: Iterable[str], names: Sequence[str]) -> list[str]:
    found: list[str] = []
    for pattern in patterns:
        wild = "*" in pattern and pattern not in names
        matching = [name for name in names if wild and matches(name, pattern)]
        found += matching or [find(setting, pattern, names)]
    return list(dict.fromkeys(found))


def matches(name: str, pattern: str) -> bool:
    return key(name) == key(pattern) or ("*" in pattern and fnmatchcase(key(name), key(pattern)))


def natural(name: str) -> list[str | int]:
    """Sorts frame 2 before frame 10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"([0-9]{1,18})", name))]
