// The way between two anchors: on the map, in the data's space, as energy and as frames.

const { paths } = view;
const space = paths.space && new Plot($("#space"), ...paths.space.axes);
let chosen = []; // none, one or two anchors
let pair = -1; // the path that is shown

// The chosen path's part of an array that holds every path, from the first anchor to the second.
function along(all) {
  const size = all.length / paths.ends.length;
  const part = Array.from(all.slice(pair * size, (pair + 1) * size));
  return paths.ends[pair][0] === chosen[0] ? part : part.reverse();
}

function marks(plot, axes, withStraight) {
  const ends = chosen.flatMap((anchor, i) => {
    const dot = paths.anchors[anchor];
    const [x, y] = plot.toScreen(plot.x[dot], plot.y[dot]);
    return [plot.ring(dot, 9, "end"), shape("text", { x, y, class: "letter" }, "AB"[i])];
  });
  if (chosen.length < 2) return ends;
  const [xs, ys] = axes.map(along);
  const points = xs.map((x, i) => plot.toScreen(x, ys[i]));
  const straight = withStraight ? [line([points[0], points.at(-1)], "straight")] : [];
  return [line(points, "halo"), ...straight, line(points, "way"), ...ends];
}

function drawProfile() {
  const [left, right, top, bottom] = [42, 334, 6, 112];
  // Energies are stored less the low end of the usual range, to keep their precision.
  const [way, straight] = paths.energy.map((all) => along(all).map((e) => e + paths.usual[0]));
  const [low, most] = extent([...way, ...straight, ...paths.usual]);
  const high = most > low ? most : low + 1;
  const y = (energy) => bottom - ((energy - low) / (high - low)) * (bottom - top);
  const curve = (values, kind) =>
    line(values.map((e, i) => [left + (i / (values.length - 1)) * (right - left), y(e)]), kind);
  const [floor, ceiling] = paths.usual.map(y);
  $("#profile").replaceChildren(
    shape("rect", { x: left, y: ceiling, width: right - left, height: floor - ceiling, class: "usual" }),
    ...ticks(low, high, (high - low) / 5).flatMap((value) => [
      line([left, y(value), right, y(value)], "grid"),
      shape("text", { x: left - 5, y: y(value) + 4, "text-anchor": "end" }, number(value)),
    ]),
    shape("text", { x: left, y: 127 }, "A"),
    shape("text", { x: right, y: 127, "text-anchor": "end" }, "B"),
    curve(straight, "straight"),
    curve(way, "way"),
  );
}

function drawStrip() {
  const frames = along(pictures.frames.flat());
  const fade = (_, i) => tile(frames[0], frames.at(-1), i / (frames.length - 1));
  $("#frames").replaceChildren(...frames.map((frame) => tile(frame)));
  $("#fades").replaceChildren(...frames.map(fade));
}

function choose(anchors) {
  chosen = [...new Set(anchors)];
  const whole = chosen.length === 2;
  [$("#from").value, $("#to").value] = [chosen[0], chosen[1] ?? ""];
  $("#prompt").textContent = whole ? "Click two points on the map to join them." : "Now click a second point.";
  for (const part of [$("#path"), $("#strip")]) part?.classList.toggle("waiting", !whole);
  for (const plot of plots) plot.draw();
  if (!whole) return;
  pair = paths.ends.findIndex((ends) => chosen.every((anchor) => ends.includes(anchor)));
  for (const [kind, lengths] of Object.entries(paths.lengths)) {
    $(`#length-${kind}`).textContent = number(lengths[pair]);
  }
  $("#unconverged").hidden = paths.converged?.[pair] ?? true;
  drawProfile();
  if (pictures) drawStrip();
}

map.box.addEventListener("pick", ({ detail }) => {
  const first = chosen.length === 1 ? chosen : [];
  const free = paths.anchors.filter((_, anchor) => anchor !== first[0]);
  choose([...first, paths.anchors.indexOf(map.nearest(...detail, Infinity, free))]);
});
for (const select of [$("#from"), $("#to")]) {
  const both = () => [$("#from").value, $("#to").value].filter(Boolean).map(Number);
  offer(select, paths.anchors.map(title), 0, () => choose(both()));
}
map.layers.unshift(
  () => paths.anchors.map((dot) => map.ring(dot, 6, "anchor")),
  () => marks(map, map.chosen.map((axis) => paths.axes[axis]), false),
);
if (space) {
  space.layers.push(() => marks(space, paths.space.paths, true));
  plots.push(space);
  recolour();
}

// Open on a path that crosses much of the map.
const bySpan = [...paths.ends.keys()].sort((a, b) => paths.lengths.map[a] - paths.lengths.map[b]);
choose(paths.ends[bySpan[Math.floor(0.85 * bySpan.length)]]);
