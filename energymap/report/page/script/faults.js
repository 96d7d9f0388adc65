// Where the map is least faithful.

import { colouring } from "colours";
import { colourings, rows, state, view, watch } from "data";
import { $, percent } from "dom";
import { Plot } from "plot";
import { chip, select } from "rows";

const WORST = 5;

view.faults.forEach((column, index) => {
  const part = $(`#fault-${index}`);
  const plot = new Plot(part.querySelector(".plot"), view.axes[0], view.axes[1]);
  // A scale that starts at 0 and reaches at least 20% lets a faithful map look faithful.
  column.range = [0, Math.max(column.range[1], 0.2)];
  Object.assign(plot, colouring(column));
  watch(["axes"], () => plot.show(...state.axes.map((axis) => view.axes[axis])));
  const at = (share) => percent(column.values[plot.order[Math.floor(share * (rows.length - 1))]]);
  part.querySelector(".summary").textContent =
    `${at(0.5)} for the median row and ${at(1)} at worst. Dark red is ${percent(column.range[1])} and over.`;
  const worst = [...plot.order.slice(-WORST)].reverse().filter((dot) => column.values[dot] > 0);
  plot.layers.push(() => worst.map((dot) => plot.ring(dot, 6, "ring")));
  const show = (dot) => () => {
    select(dot, { tool: "row", colouring: colourings.indexOf(column), only: null });
    $("main").scrollIntoView();
  };
  part.querySelector(".worst").append(...worst.map((dot) => chip(dot, show(dot))));
  part.querySelector("h4").hidden = !worst.length;
});
