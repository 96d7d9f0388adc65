// The way between two rows: a refined geodesic where the run has one, and else a graph route.

import { changes } from "contrast";
import { rows, state, title, update, view, watch } from "data";
import { $, extent, line, number, shape, tableRow, ticks } from "dom";
import { find, noMatch } from "find";
import { route } from "graph";
import { anchors, map, plots } from "map";
import { Plot } from "plot";
import { chip, tile } from "rows";

const [CHANGES, FADES, MOST_CHIPS] = [8, 7, 60];
const { geodesics, pictures } = view;
const outliers = view.results.find((column) => column.name === "outlier_score");
const space = view.space && new Plot($("#space"), ...view.space.axes);
const spread = (count) => Array.from({ length: count }, (_, i) => i / (count - 1));
let way = null;

// Both kinds give: the dots passed and their shares of the way, lines on the map's axes and in the
// data's space, facts, and curves for the profile.
function graphRoute(from, to) {
  const { dots, cost } = route(from, to);
  const at = (values) => dots.map((dot) => values[dot]);
  const shares = spread(dots.length);
  return {
    kind: view.graph.exact ? "Graph route" : "Graph route, approximate",
    dots,
    shares,
    axes: view.axes.map(at),
    space: view.space?.axes.map(at),
    facts: [["Steps", dots.length - 1], ["Cost of its edges", cost]],
    curves: { way: [shares, at(outliers.values)] },
  };
}

function geodesic(pair, from) {
  const along = (all) => {
    const size = all.length / geodesics.ends.length;
    const part = Array.from(all.subarray(pair * size, (pair + 1) * size));
    return geodesics.ends[pair][0] === from ? part : part.reverse();
  };
  const passes = along(geodesics.passes);
  const between = passes.filter((dot) => !geodesics.ends[pair].includes(dot));
  const dots = [from, ...new Set(between), passes.at(-1)];
  const [curve, straight] = geodesics.energy.map((all) => along(all).map((e) => e + geodesics.usual[0]));
  return {
    kind: geodesics.converged[pair] ? "Refined geodesic" : "Refined geodesic, not converged",
    dots,
    shares: dots.map((dot) => passes.indexOf(dot) / (passes.length - 1)),
    axes: geodesics.axes.map(along),
    space: view.space?.paths.map(along),
    facts: [
      ["Length of the geodesic", geodesics.plain[pair]],
      ["… weighted by the metric", geodesics.lengths[pair]],
      ["Straight line through the data's space", geodesics.straight[pair]],
    ],
    curves: { straight: [spread(straight.length), straight], way: [spread(curve.length), curve] },
    usual: geodesics.usual,
  };
}

function marks(plot, axes, withStraight) {
  const ends = state.ends.flatMap((dot, i) => {
    const [x, y] = plot.toScreen(plot.x[dot], plot.y[dot]);
    return [plot.ring(dot, 9, "end"), shape("text", { x, y, class: "letter" }, "AB"[i])];
  });
  if (!way) return ends;
  const points = axes[0].map((x, i) => plot.toScreen(x, axes[1][i]));
  const straight = withStraight ? [line([points[0], points.at(-1)], "straight")] : [];
  return [line(points, "halo"), ...straight, line(points, "way"), ...ends];
}

function drawProfile({ curves, usual }) {
  const [left, right, top, bottom] = [48, 334, 6, 112];
  const [low, most] = extent([...Object.values(curves).flatMap(([, values]) => values), ...(usual ?? [])]);
  const high = most > low ? most : low + 1;
  const y = (value) => bottom - ((value - low) / (high - low)) * (bottom - top);
  const curve = ([kind, [shares, values]]) => line(values.map((v, i) => [left + shares[i] * (right - left), y(v)]), kind);
  const band = usual && { x: left, y: y(usual[1]), width: right - left, height: y(usual[0]) - y(usual[1]) };
  $("#profile-name").textContent = usual ? "Energy along the way" : "Outlier scores on the way";
  $("#profile-keys").hidden = !usual;
  $("#profile").replaceChildren(
    ...(band ? [shape("rect", { ...band, class: "usual" })] : []),
    ...ticks(low, high, (high - low) / 5).flatMap((value) => [
      line([left, y(value), right, y(value)], "grid"),
      shape("text", { x: left - 5, y: y(value) + 4, "text-anchor": "end" }, number(value)),
    ]),
    shape("text", { x: left, y: 127 }, "A"),
    shape("text", { x: right, y: 127, "text-anchor": "end" }, "B"),
    ...Object.entries(curves).map(curve),
  );
}

function sparkline({ values, classes }) {
  const known = [...way.dots.keys()].filter((i) => Number.isFinite(values[way.dots[i]]));
  const [low, high] = extent(known.map((i) => values[way.dots[i]]));
  const picture = shape("svg", { viewBox: "-2 -2 64 20", class: "spark" });
  const point = (i) => [60 * way.shares[i], 16 - (16 * (values[way.dots[i]] - low)) / (high - low)];
  if (!classes) picture.append(line(known.map(point), "way"));
  return picture;
}

function describe([from, to]) {
  const { kind, facts, dots } = way;
  const apart = Math.hypot(...state.axes.map((axis) => view.axes[axis][from] - view.axes[axis][to]));
  const onMap = view.names.includes("jitter") ? Math.abs(view.axes[0][from] - view.axes[0][to]) : apart;
  const changed = changes(dots).slice(0, CHANGES);
  const some = dots.length > MOST_CHIPS ? spread(MOST_CHIPS).map((s) => dots[Math.round(s * (dots.length - 1))]) : dots;
  $("#way-kind").textContent = kind;
  $("#way-facts").replaceChildren(...[...facts, ["Distance in this picture", onMap]].map(([name, x]) => tableRow(name, number(x))));
  $("#passed-count").textContent = `${some.length < dots.length ? `${some.length} of ` : ""}${dots.length}, from A to B`;
  $("#passed").replaceChildren(...some.map((dot) => chip(dot)));
  $("#changing").hidden = !changed.length;
  $("#changes").replaceChildren(...changed.map(({ column, from, to }) => tableRow(column.name, from, sparkline(column), to)));
  if (pictures) $("#fades").replaceChildren(...spread(FADES).map((share) => tile(from, to, share)));
  drawProfile(way);
}

const fields = [$("#from"), $("#to")];
const label = (dot) => (find(title(dot)).dots[0] === dot ? title(dot) : `row ${rows[dot]}`);

watch(["ends"], () => {
  const [from, to] = state.ends;
  const whole = state.ends.length === 2;
  const pair = geodesics?.ends.findIndex((ends) => ends.includes(from) && ends.includes(to) && from !== to);
  way = whole ? (pair >= 0 ? geodesic(pair, from) : graphRoute(from, to)) : null;
  fields.forEach((field, i) => (field.value = i < state.ends.length ? label(state.ends[i]) : ""));
  $("#prompt").textContent = state.ends.length === 1 ? "Now choose a second row." : "Choose any two rows, on the map or by name.";
  $("#way").hidden = !whole;
  for (const plot of plots) plot.mark();
});
watch(["ends", "axes"], () => way && describe(state.ends));

fields.forEach((field, i) => {
  field.onchange = () => {
    const [dot] = field.value.trim() ? find(field.value.trim()).dots : [];
    if (dot === undefined) $("#prompt").textContent = noMatch;
    else update({ ends: i ? [...state.ends.slice(0, 1), dot] : [dot, ...state.ends.slice(1)] });
  };
});
$("#route-from").onclick = () => update({ tool: "route", ends: [state.row] });
if (geodesics) {
  const longest = [...geodesics.ends.keys()].sort((a, b) => geodesics.plain[b] - geodesics.plain[a]);
  let shown = 0;
  $("#next-geodesic").onclick = () => update({ ends: geodesics.ends[longest[shown++ % longest.length]] });
}
map.layers.unshift(() => {
  if (state.tool !== "route") return [];
  const rings = [...anchors].map((dot) => map.ring(dot, 6, "anchor"));
  return [...rings, ...marks(map, way && state.axes.map((axis) => way.axes[axis]), false)];
});
if (space) {
  space.layers.push(() => marks(space, way?.space, true));
  plots.push(space);
}
