// What view.py packed, and the page's state. A dot is the index of a row that is on the page.

import { $, number, percent } from "dom";

const TYPES = { f4: Float32Array, f8: Float64Array, i4: Int32Array };

async function inflate({ dtype, deflated }) {
  const text = atob(deflated);
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = new Response(packed).body.pipeThrough(new DecompressionStream("deflate"));
  if (dtype === "json") return new Response(stream).json();
  const grouped = new Uint8Array(await new Response(stream).arrayBuffer());
  const bytes = new Uint8Array(grouped.length);
  const width = TYPES[dtype].BYTES_PER_ELEMENT;
  for (let byte = 0, from = 0; byte < width; byte++) {
    for (let to = byte; to < bytes.length; to += width) bytes[to] = grouped[from++];
  }
  return new TYPES[dtype](bytes.buffer);
}

async function unpack(value) {
  if (value === null || typeof value !== "object") return value;
  if (value.deflated) {
    const array = await inflate(value);
    return value.divisor > 1 ? new Float64Array(array).map((whole) => whole / value.divisor) : array;
  }
  await Promise.all(Object.keys(value).map(async (key) => (value[key] = await unpack(value[key]))));
  return value;
}

export const view = await unpack(JSON.parse($("#view").textContent));
export const { rows } = view;
export const sides = view.columns.filter((column) => column.role === "side");
export const features = view.columns.filter((column) => column.role === "feature");
export const identifiers = sides.filter((column) => column.identifies);
export const colourings = [...sides.filter((column) => !column.identifies), ...view.results, ...view.faults]
  .concat(features, identifiers)
  .filter((column) => column.colours || column.range);

// The shortest decimal that gives back this value, and so what the user wrote. Empty if missing.
export function exact(values, dot) {
  const value = values[dot];
  if (Number.isNaN(value)) return "";
  if (Number.isInteger(value) && Math.abs(value) < 2 ** 24) return String(value);
  for (let digits = 1; values instanceof Float32Array && digits <= 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return String(short);
  }
  return String(value);
}

export const written = ({ classes, values }, dot) => (classes ? (classes[values[dot]] ?? "") : exact(values, dot));

export function cell(column, dot) {
  if (view.faults.includes(column)) return percent(column.values[dot]);
  const computed = column.role === "result" && !column.classes;
  return computed ? number(column.values[dot]) : written(column, dot) || "(empty)";
}

export function title(dot) {
  const column = identifiers.find((one) => one.classes) ?? identifiers[0];
  if (!column || !written(column, dot)) return `row ${rows[dot]}`;
  return column.classes ? written(column, dot) : `${column.name} ${written(column, dot)}`;
}

// Every control and mark is drawn from this, so they cannot disagree.
export const state = {
  tool: "row",
  colouring: view.preferred.map((name) => colourings.findIndex((c) => c.name === name)).find((i) => i >= 0) ?? 0,
  only: null, // the class that is shown alone
  axes: [0, 1],
  row: -1,
  hovered: -1,
  ends: [], // of the route: none, one or two dots
  lasso: [],
};
const watchers = [];

export const watch = (keys, react) => watchers.push([keys, react]);

export function update(changes) {
  Object.assign(state, changes);
  for (const [keys, react] of watchers) if (keys.some((key) => key in changes)) react();
}

export const isShown = (dot) => state.only === null || colourings[state.colouring].values[dot] === state.only;
