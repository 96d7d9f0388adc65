"""The page's JavaScript modules. They import each other by bare name, through an import map."""

from pathlib import Path


def modules() -> dict[str, bytes]:
    return {path.stem: path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.js"))}
