// The main map, and what a click on it means under each tool.

import { colouring } from "colours";
import { colourings, isShown, rows, state, update, view, watch } from "data";
import { $, extent, line, many } from "dom";
import { find, noMatch } from "find";
import { listen } from "gestures";
import { Plot } from "plot";
import { select, showTip } from "rows";

const REACH = { mouse: 14, other: 24 }; // pixels around a pointer
const RING = 10; // the radius of the selected row's ring

export const map = new Plot($("#map"), view.axes[0], view.axes[1]);
export const plots = [map]; // those that follow the chosen colouring
export const anchors = new Set(view.geodesics?.ends.flat());
let outline = null;

// In a crowd, a ringed row wins over its neighbours anywhere within its ring.
function dotAt(place, event) {
  const ringed = (dot) => dot === state.row || (state.tool === "route" && anchors.has(dot));
  const dot = map.nearest(...place, RING, (one) => ringed(one) && isShown(one));
  return dot >= 0 ? dot : map.nearest(...place, REACH[event.pointerType] ?? REACH.other, isShown);
}

function pick(place, event) {
  const dot = dotAt(place, event);
  if (state.tool === "row" || (state.tool === "lasso" && dot >= 0)) select(dot, { tool: "row" });
  else if (state.tool === "lasso") update({ lasso: [] });
  else if (dot >= 0) update({ ends: state.ends.length === 1 ? [state.ends[0], dot] : [dot] });
}

function hover(place, event) {
  update({ hovered: place ? dotAt(place, event) : -1 });
  showTip(state.hovered, event);
}

// By the even-odd rule, among the dots that are not faded.
function enclose(places) {
  const corners = places.map((place) => map.toData(...place));
  const [xs, ys] = [0, 1].map((axis) => Float64Array.from(corners, (corner) => corner[axis]));
  const [[left, right], [bottom, top]] = [extent(xs), extent(ys)];
  const inside = (x, y) => {
    if (x < left || x > right || y < bottom || y > top) return false;
    let odd = false;
    for (let i = 0, j = xs.length - 1; i < xs.length; j = i++) {
      if (ys[i] > y !== ys[j] > y && x < xs[i] + ((xs[j] - xs[i]) * (y - ys[i])) / (ys[j] - ys[i])) odd = !odd;
    }
    return odd;
  };
  const lasso = [];
  for (let dot = 0; dot < rows.length; dot++) if (inside(map.x[dot], map.y[dot]) && isShown(dot)) lasso.push(dot);
  update({ lasso });
}

let matches = { dots: [] };

function showMatch(index) {
  const { dots, how } = matches;
  select(dots[index] ?? -1, { tool: "row" });
  const among = dots.length > 1 ? `: ${index + 1} of ${many(dots.length, "row")}. Enter shows the next` : "";
  if ($("#find").value.trim()) $("#found").textContent = dots.length ? `Found ${how}${among}.` : noMatch;
}

$("#find").oninput = ({ target }) => {
  matches = target.value.trim() ? find(target.value.trim()) : { dots: [] };
  showMatch(0);
};
$("#find").onkeydown = ({ key }) => {
  if (key === "Enter") showMatch((matches.dots.indexOf(state.row) + 1) % matches.dots.length);
};

let litByLasso = false;

function recolour() {
  litByLasso = state.tool === "lasso" && state.lasso.length > 0;
  const caught = new Uint8Array(rows.length).fill(!litByLasso);
  for (const dot of state.lasso) caught[dot] = 1;
  const look = colouring(colourings[state.colouring], (dot) => caught[dot] && isShown(dot));
  for (const plot of plots) Object.assign(plot, look).draw();
}

watch(["colouring", "only", "lasso"], recolour);
watch(["tool"], () => {
  for (const button of $("#tools").children) {
    button.setAttribute("aria-pressed", button.value === state.tool);
    $(`#${button.value}-panel`).hidden = button.value !== state.tool;
  }
  if (litByLasso !== (state.tool === "lasso" && state.lasso.length > 0)) recolour();
});
watch(["axes"], () => {
  [$("#across").value, $("#up").value] = state.axes;
  map.names = state.axes.map((axis) => view.names[axis]);
  map.show(...state.axes.map((axis) => view.axes[axis]));
});
watch(["row"], () => state.row >= 0 && map.reveal(state.row));
watch(["row", "tool"], () => ($("#found").textContent = ""));
watch(["tool", "row", "hovered"], () => map.mark());

for (const menu of [$("#across"), $("#up")]) {
  menu.append(...view.names.map((name, i) => new Option(name, i)));
  menu.onchange = () => update({ axes: [$("#across").value, $("#up").value].map(Number) });
}
for (const button of $("#tools").children) button.onclick = () => update({ tool: button.value });
$("#zoom-in").onclick = () => map.magnify(1.6);
$("#zoom-out").onclick = () => map.magnify(1 / 1.6);
$("#fit").onclick = () => map.fit();
map.layers.push(
  () => (state.hovered < 0 ? [] : map.ring(state.hovered, 5, "ring")),
  () => (state.row < 0 || state.tool !== "row" ? [] : map.ring(state.row, RING, "selected")),
  () => (outline ? line(outline, "outline") : []),
);
listen(map, {
  hover,
  pick,
  enclose,
  outlining: () => state.tool === "lasso",
  outline: (places) => {
    outline = places;
    map.mark();
  },
});
