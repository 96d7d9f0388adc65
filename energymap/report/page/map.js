// The map: its colours, its tooltip, and where it is least faithful.

const TYPES = { f4: Float32Array, f8: Float64Array, i2: Int16Array, i4: Int32Array };
const CLASSES = "4269d0 efa118 e5484d 3ca951 a463f2 2cb5c0 ff8ab7 9c6b4e a3b82c 1b3a6b";
const VIRIDIS = "440154 46327e 365c8d 277f8e 1fa187 4ac16d a0da39 f1d91d";
const ALARM = "d5dbe5 f6c667 ec7a3c c22a3a 5c0a33";
const MISSING = [170, 170, 170];
const FADED = [228, 231, 236];
const MOST_KEYS = 40;

function unpack(key, value) {
  if (!value?.base64) return value;
  const text = atob(value.base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new TYPES[value.dtype](bytes.buffer);
}

const view = JSON.parse($("#view").textContent, unpack);
const { rows, pictures, faults } = view;
const sheet = pictures && make("img", { src: pictures.address });
await sheet?.decode();
const columns = [...view.columns, ...faults];
const colourings = columns.filter((column) => !column.identifies);
const identifiers = columns.filter((column) => column.identifies);
const map = new Plot($("#map"), view.axes[0], view.axes[1]);
const plots = [map]; // those that follow the chosen colouring

// Colours

const parse = (list) => list.split(" ").map((hex) => hex.match(/../g).map((c) => parseInt(c, 16)));
const css = (colour) => `rgb(${colour})`;

function classColour(code) {
  // Past the palette, hues a golden angle apart stay distinct for longest.
  const wave = (phase) => 105 + 25 * (code % 3) + 90 * Math.cos(2.4 * code + 2.1 * phase);
  return parse(CLASSES)[code] ?? [0, 1, 2].map(wave);
}

function shades(column) {
  const stops = parse(faults.includes(column) ? ALARM : VIRIDIS);
  return Array.from({ length: 128 }, (_, i) => {
    const place = (i / 128) * (stops.length - 1);
    const [from, to] = stops.slice(Math.floor(place));
    return from.map((channel, c) => channel + (to[c] - channel) * (place % 1));
  });
}

// With `only`, the other classes fade.
function colour(plot, column, only = null) {
  const { values, classes, range } = column;
  const table = classes ? classes.map((_, code) => classColour(code)) : shades(column);
  const share = (value) => Math.min(Math.max((value - range[0]) / (range[1] - range[0] || 1), 0), 1);
  plot.colours = new Int32Array(rows.length).map((_, dot) => {
    if (only !== null && values[dot] !== only) return packed(FADED);
    return packed(table[classes ? values[dot] : Math.round(127 * share(values[dot]))] ?? MISSING);
  });
  const height = only === null ? (dot) => values[dot] : (dot) => values[dot] === only;
  const sorted = only !== null || faults.includes(column);
  plot.order = sorted ? Int32Array.from(rows.keys()).sort((a, b) => height(a) - height(b)) : null;
  plot.draw();
}

function legend(column, only) {
  const swatch = (background, className = "") => make("i", { className, style: `background: ${background}` });
  if (!column.classes) {
    const ramp = swatch(`linear-gradient(to right, ${shades(column).map(css)})`, "ramp");
    const ends = column.range.map((end) => make("span", {}, number(end, 3)));
    const gaps = column.values.some(Number.isNaN) ? [swatch(css(MISSING)), "missing"] : [];
    return [ends[0], ramp, ends[1], make("span", {}, ...gaps)];
  }
  const key = (name, code) => {
    const onclick = () => recolour(code === only ? null : code);
    const properties = { onclick, ariaPressed: code === only, title: "Show only this class" };
    return make("button", properties, swatch(css(code < 0 ? MISSING : classColour(code))), name);
  };
  const keys = column.classes.slice(0, MOST_KEYS).map(key);
  if (column.values.includes(-1)) keys.push(key("missing", -1));
  if (column.classes.length > MOST_KEYS) keys.push(`and ${column.classes.length - MOST_KEYS} more`);
  return keys;
}

const colouring = () => colourings[$("#colour").value];

function recolour(only = null) {
  for (const plot of plots) colour(plot, colouring(), only);
  $("#legend").replaceChildren(...legend(colouring(), only));
  $("#about").textContent = colouring().about;
}

function offer(select, names, chosen, onchange) {
  select.append(...names.map((name, i) => new Option(name, i)));
  Object.assign(select, { value: chosen, onchange });
}

function chooseAxes() {
  const chosen = [$("#across").value, $("#up").value];
  Object.assign(map, { chosen, names: chosen.map((axis) => view.names[axis]) });
  map.show(...chosen.map((axis) => view.axes[axis]));
}

// Rows

// A thumbnail, or with `share` its cross-fade into another.
function tile(index, other = index, share = 0) {
  const { width, height, across } = pictures;
  const canvas = make("canvas", { width, height, className: "tile" });
  const pen = canvas.getContext("2d");
  for (const [i, opacity] of [[index, 1], [other, share]]) {
    pen.globalAlpha = opacity;
    const corner = [(i % across) * width, Math.floor(i / across) * height];
    pen.drawImage(sheet, ...corner, width, height, 0, 0, width, height);
  }
  return canvas;
}

function cell({ classes, values }, dot) {
  return classes ? (classes[values[dot]] ?? "missing") : number(values[dot]);
}

const title = (dot) => (identifiers.length ? cell(identifiers[0], dot) : `row ${rows[dot]}`);
const pictured = pictures ? [...rows.keys()].filter((dot) => pictures.tiles[dot] >= 0) : [];
let [hovered, found] = [-1, -1];

function hover(place, event) {
  hovered = place ? map.nearest(...place, 8, pictured) : -1;
  if (place && hovered < 0) hovered = map.nearest(...place, 14);
  map.mark();
  const tip = Object.assign($("#tip"), { hidden: hovered < 0 });
  if (tip.hidden) return;
  const listed = new Set([...identifiers.slice(0, 2), colouring(), ...view.columns.slice(0, 8)]);
  const fact = (c) => make("div", {}, make("span", {}, `${c.name} `), cell(c, hovered));
  tip.replaceChildren(make("b", {}, `Row ${rows[hovered]}`), ...[...listed].map(fact));
  if (pictures?.tiles[hovered] >= 0) tip.prepend(tile(pictures.tiles[hovered]));
  const beside = (at, size, room) => `${at + size + 30 < room ? at + 14 : Math.max(at - size - 14, 0)}px`;
  tip.style.left = beside(event.clientX, tip.offsetWidth, innerWidth);
  tip.style.top = beside(event.clientY, tip.offsetHeight, innerHeight);
}

function reveal(dot) {
  found = dot;
  if (dot >= 0 && map.zoom > 1) map.centre = [map.x[dot], map.y[dot]];
  map.draw();
}

// By a whole name, then by the row's number, then by part of a name.
function find(text) {
  const named = (matches) => {
    for (const { classes, values } of identifiers) {
      const code = classes.findIndex((name) => matches(name.toLowerCase()));
      if (code >= 0) return values.indexOf(code);
    }
    return -1;
  };
  const dots = [named((name) => name === text), rows.indexOf(Number(text.replace(/^row /, "")))];
  return dots.find((dot) => dot >= 0) ?? named((name) => name.includes(text));
}

function showFault(column, index) {
  const part = $(`#fault-${index}`);
  const plot = new Plot(part.querySelector(".plot"), view.axes[0], view.axes[1]);
  // A scale that starts at 0 and reaches at least 20% lets a faithful map look faithful.
  column.range = [0, Math.max(column.range[1], 0.2)];
  colour(plot, column);
  const percent = (share) => `${number(100 * share, 2)}%`;
  const at = (share) => percent(column.values[plot.order[Math.floor(share * (rows.length - 1))]]);
  part.querySelector(".summary").textContent =
    `${at(0.5)} for the median row and ${at(1)} at worst. Dark red, on top, is ${percent(column.range[1])} and over.`;
  const worst = [...plot.order.slice(-5)].reverse().filter((dot) => column.values[dot] > 0);
  plot.layers.push(() => worst.map((dot) => plot.ring(dot, 6, "ring")));
  const link = (dot) => {
    const onclick = () => {
      $("#colour").value = colourings.indexOf(column);
      recolour();
      reveal(dot);
      $("main").scrollIntoView();
    };
    return make("button", { onclick, title: percent(column.values[dot]) }, title(dot));
  };
  if (worst.length) part.querySelector(".worst").append("Worst, ringed: ", ...worst.map(link));
}

faults.forEach(showFault);
offer($("#colour"), colourings.map((column) => column.name), 0, () => recolour());
offer($("#across"), view.names, 0, chooseAxes);
offer($("#up"), view.names, 1, chooseAxes);
$("#zoom-in").onclick = () => map.magnify(1.6);
$("#zoom-out").onclick = () => map.magnify(1 / 1.6);
$("#fit").onclick = () => map.fit();
$("#find").oninput = ({ target }) => {
  const text = target.value.trim().toLowerCase();
  reveal(text ? find(text) : -1);
  target.setCustomValidity(text && found < 0 ? "No row on this map matches." : "");
};
map.layers.push(() => (hovered < 0 ? [] : map.ring(hovered, 5, "ring")));
map.layers.push(() => (found < 0 ? [] : map.ring(found, 13, "found")));
map.listen(hover);
chooseAxes();
recolour();
