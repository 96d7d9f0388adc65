// The dots' colours and their legend. The palette comes from Python, as the figures' does.

import { colourings, rows, state, update, view, watch } from "data";
import { $, make, number, percent } from "dom";

const FADED = [228, 231, 236];

const parse = (hex) => hex.match(/\w\w/g).map((channel) => parseInt(channel, 16));
const packed = ([red, green, blue]) => red | (green << 8) | (blue << 16);
const stops = (column) => view.palette[view.faults.includes(column) ? "errors" : "shades"];

// A fixed shuffle, so that no class is drawn over the rest.
const shuffled = Int32Array.from(rows.keys());
for (let i = shuffled.length - 1, seed = 1; i > 0; i--) {
  const j = (seed = (seed * 48271) % 2147483647) % (i + 1);
  [shuffled[i], shuffled[j]] = [shuffled[j], shuffled[i]];
}

function shades(column) {
  const colours = stops(column).map(parse);
  return Array.from({ length: 128 }, (_, i) => {
    const place = (i / 128) * (colours.length - 1);
    const [from, to] = colours.slice(Math.floor(place));
    return from.map((channel, c) => channel + (to[c] - channel) * (place % 1));
  });
}

// Each dot's colour, and the order of drawing. Dots that are not `lit` fade and lie beneath.
export function colouring(column, lit = () => true) {
  const { values, classes, range } = column;
  const table = (classes ? column.colours.map(parse) : shades(column)).map(packed);
  const [missing, faded] = [parse(view.palette.missing), FADED].map(packed);
  const share = (value) => Math.min(Math.max((value - range[0]) / (range[1] - range[0] || 1), 0), 1);
  const [colours, order] = [new Int32Array(rows.length).fill(faded), new Int32Array(rows.length)];
  let [beneath, above] = [0, rows.length];
  for (let turn = 0; turn < rows.length; turn++) {
    const dot = shuffled[turn];
    if (lit(dot)) {
      colours[dot] = table[classes ? values[dot] : Math.round(127 * share(values[dot]))] ?? missing;
      order[--above] = dot;
    } else order[beneath++] = dot;
  }
  if (view.faults.includes(column)) order.subarray(above).sort((a, b) => values[a] - values[b]);
  return { colours, order };
}

export const swatch = (background, className = "") => make("i", { className, style: `background: ${background}` });

function legend(column) {
  const missing = view.palette.missing;
  if (!column.classes) {
    const ramp = swatch(`linear-gradient(to right, ${stops(column)})`, "ramp");
    const [low, high] = column.range.map((end) => (view.faults.includes(column) ? percent(end) : number(end)));
    const gaps = column.values.some(Number.isNaN) ? [swatch(missing), "(empty)"] : [];
    return [make("span", {}, `≤ ${low}`), ramp, make("span", {}, `≥ ${high}`), make("span", {}, ...gaps)];
  }
  const key = (name, code) => {
    const onclick = () => update({ only: code === state.only ? null : code });
    const properties = { onclick, value: code, title: "Show only this class" };
    return make("button", properties, swatch(column.colours[code] ?? missing), name);
  };
  return column.classes.map(key).concat(column.values.includes(-1) ? [key("(empty)", -1)] : []);
}

watch(["colouring"], () => {
  const column = colourings[state.colouring];
  $("#colour").value = state.colouring;
  $("#legend").replaceChildren();
  for (const key of legend(column)) $("#legend").append(key);
  $("#about").textContent = column.about ?? "";
});
watch(["colouring", "only"], () => {
  for (const key of $("#legend").querySelectorAll("button")) {
    key.setAttribute("aria-pressed", Number(key.value) === state.only);
  }
});
$("#colour").append(...colourings.map((column, i) => new Option(column.name, i)));
$("#colour").onchange = ({ target }) => update({ colouring: Number(target.value), only: null });
