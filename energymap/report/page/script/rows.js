// A row's picture, tooltip and details.

import { swatch } from "colours";
import { cell, colourings, features, isShown, rows, sides, state, title, update, view, watch } from "data";
import { $, make, many, tableRow } from "dom";

const TIP_LINES = 16;
const { pictures } = view;
const label = sides.find((column) => column.name === view.label && column.colours);
const sheets = new Map();

function sheet(index) {
  if (!sheets.has(index)) {
    const image = make("img", { src: pictures.sheets[index] });
    sheets.set(index, image.decode().then(() => image));
  }
  return sheets.get(index);
}

// A row's picture, or with `share` its cross-fade into another's.
export function tile(dot, other = dot, share = 0) {
  const { width, height, across } = pictures;
  const canvas = make("canvas", { width, height, className: "tile" });
  const pen = canvas.getContext("2d");
  Promise.all([dot, other].map((one) => sheet(Math.floor(one / across ** 2)))).then((images) => {
    [dot, other].forEach((one, i) => {
      const corner = [(one % across) * width, (Math.floor(one / across) % across) * height];
      pen.globalAlpha = i ? share : 1;
      pen.drawImage(images[i], ...corner, width, height, 0, 0, width, height);
    });
    canvas.classList.add("drawn");
  });
  return canvas;
}

// A row that is asked for by name must not be among the faded.
export const select = (dot, changes = {}) =>
  update({ row: dot, ...(dot < 0 || isShown(dot) ? {} : { only: null }), ...changes });

// A button that names a row and selects it.
export function chip(dot, onclick = () => select(dot, { tool: "row" })) {
  const colour = label && (label.colours[label.values[dot]] ?? view.palette.missing);
  const kind = label ? [make("small", {}, swatch(colour), cell(label, dot))] : [];
  const properties = { onclick, className: "chip", value: rows[dot] };
  return make("button", properties, ...(pictures ? [tile(dot)] : []), make("span", {}, title(dot)), ...kind);
}

export function showTip(dot, event) {
  const tip = Object.assign($("#tip"), { hidden: dot < 0 });
  if (tip.hidden) return;
  const all = [...new Set([...sides.slice(0, TIP_LINES - 1), colourings[state.colouring], ...view.columns])];
  const fact = (column) => make("div", {}, make("span", {}, `${column.name} `), cell(column, dot));
  tip.replaceChildren(make("b", {}, `Row ${rows[dot]}`), ...all.slice(0, TIP_LINES).map(fact));
  if (all.length > TIP_LINES) tip.append(make("span", {}, `Click for ${many(all.length - TIP_LINES, "more column")}.`));
  if (pictures) tip.prepend(tile(dot));
  const beside = (at, size, room) => `${at + size + 30 < room ? at + 14 : Math.max(at - size - 14, 0)}px`;
  tip.style.left = beside(event.clientX, tip.offsetWidth, innerWidth);
  tip.style.top = beside(event.clientY, tip.offsetHeight, innerHeight);
}

watch(["row"], () => {
  const dot = state.row;
  [$("#details").hidden, $("#no-row").hidden] = [dot < 0, dot >= 0];
  if (dot < 0) return;
  const facts = (columns) => columns.map((column) => tableRow(column.name, cell(column, dot)));
  const count = view.nearest.length / rows.length;
  $("#row-name").textContent = `Row ${rows[dot]}`;
  $("#row-picture").replaceChildren(...(pictures ? [tile(dot)] : []));
  $("#row-sides").replaceChildren(...facts([...sides, ...view.results]));
  $("#row-features").replaceChildren(...facts(features));
  $("#row-faults").replaceChildren(...facts(view.faults));
  $("#nearest").replaceChildren(...[...view.nearest.subarray(count * dot, count * (dot + 1))].map((one) => chip(one)));
});
