"""A table of text as Markdown and as LaTeX, for the published tables and for comparisons."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from energymap.records import replacing

_LATEX = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}"}  # at a row's start, `\\` would take them for its own
    | {"±": r"$\pm$", "↑": r"$\uparrow$", "↓": r"$\downarrow$"}
)
# An underscore within a word is no emphasis.
_MARKDOWN = re.compile(r"[\\|*`<\[~$&]|(?<![^\W_])_|_(?![^\W_])")


@dataclass
class Table:
    title: str
    notes: list[str]
    cells: pd.DataFrame  # text; the first column names each row's section
    align: str  # l or r for each of the other columns
    bold: pd.DataFrame  # like `cells`

    def sections(self) -> Iterator[tuple[str, pd.DataFrame]]:
        for name, part in self.cells.groupby(self.cells.columns[0], sort=False):
            yield str(name), part.iloc[:, 1:]

    def write(self, stem: Path) -> list[Path]:
        contents = {
            stem.with_suffix(".md"): self.markdown(),
            stem.with_suffix(".tex"): self.latex(),
        }
        for path, content in contents.items():
            with replacing(path) as partial:
                partial.write_text(content, encoding="utf-8")
        return list(contents)

    def markdown(self) -> str:
        lines = [f"# {_markdown(self.title)}", "", *(f"- {_markdown(note)}" for note in self.notes)]
        rule = ["--:" if side == "r" else "---" for side in self.align]
        for name, part in self.sections():
            body = self._emphasised(part.map(_markdown), "**{}**")
            rows = [list(map(_markdown, part.columns)), rule, *body]
            lines += ["", f"## {_markdown(name)}", "", *(f"| {' | '.join(r)} |" for r in rows)]
        return "\n".join(lines) + "\n"

    def latex(self) -> str:
        lines = ["% Needs booktabs.", rf"\begin{{tabular}}{{{self.align}}}", r"\toprule"]
        lines.append(" & ".join(map(_latex, self.cells.columns[1:])) + r" \\")
        for name, part in self.sections():
            heading = rf"\multicolumn{{{len(self.align)}}}{{l}}{{\textit{{{_latex(name)}}}}} \\"
            body = self._emphasised(part.map(_latex), r"\textbf{{{}}}")
            lines += [r"\midrule", heading, *(" & ".join(row) + r" \\" for row in body)]
        lines += [r"\bottomrule", r"\end{tabular}", "", r"\begin{tabular}{p{0.95\linewidth}}"]
        lines += [rf"{_latex(note)} \\" for note in (self.title, *self.notes)]
        return "\n".join([*lines, r"\end{tabular}"]) + "\n"

    def _emphasised(self, part: pd.DataFrame, form: str) -> list[list[str]]:
        bold = self.bold.loc[part.index, part.columns]
        return part.mask(bold, part.map(form.format)).to_numpy().tolist()


def _markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(text.split()))


def _latex(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX)
