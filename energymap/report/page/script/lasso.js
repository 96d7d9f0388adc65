// The rows in the lasso: what sets them apart, and their CSV.

import { differences } from "contrast";
import { exact, rows, state, view, watch, written } from "data";
import { $, make, many, tableRow } from "dom";
import { chip } from "rows";

const [DIFFERENCES, EXAMPLES] = [8, 10];

// As in embedding.csv, an apostrophe keeps a spreadsheet from running text as a formula.
function field(text) {
  const safe = /^ *[=+\-@\t\r]/.test(text) && !/^-\d*\.?\d+(e[-+]\d+)?$/.test(text) ? `'${text}` : text;
  return /[",\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

function save() {
  const axes = view.names.slice(0, view.components).map((name, i) => ({ name, values: view.axes[i] }));
  const columns = [...axes, ...view.columns, ...view.results];
  const names = ["row", ...columns.map((column) => column.name)];
  const taken = new Set();
  const unique = (name) => (taken.has(name) ? unique(`${name}_`) : taken.add(name) && name);
  const lines = state.lasso.map((dot) => [exact(rows, dot), ...columns.map((column) => written(column, dot))]);
  const text = [names.map(unique), ...lines].map((cells) => `${cells.map(field).join(",")}\r\n`);
  const href = URL.createObjectURL(new Blob(["\ufeff", ...text], { type: "text/csv" })); // the mark is for Excel
  make("a", { href, download: "selection.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

watch(["lasso"], () => {
  const dots = state.lasso;
  [$("#caught").hidden, $("#no-lasso").hidden] = [!dots.length, dots.length > 0];
  if (!dots.length) return;
  const found = differences(dots).slice(0, DIFFERENCES);
  const every = Math.ceil(dots.length / EXAMPLES);
  $("#caught-count").textContent = many(dots.length, "row");
  $("#differences").replaceChildren(...found.map(({ name, inside, outside }) => tableRow(name, inside, outside)));
  [$("#apart").hidden, $("#not-apart").hidden] = [!found.length, found.length > 0];
  $("#examples").replaceChildren(...dots.filter((_, i) => i % every === 0).map((dot) => chip(dot)));
});
$("#save").onclick = save;
