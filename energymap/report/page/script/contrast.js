// Which columns tell rows apart.

import { cell, rows, sides, features } from "data";
import { extent, number, percent } from "dom";

function mean(values, dots) {
  let [count, sum] = [0, 0];
  for (let i = 0; i < dots.length; i++) {
    if (!Number.isFinite(values[dots[i]])) continue;
    count++;
    sum += values[dots[i]];
  }
  return { count, mean: sum / count };
}

function counts({ classes, values }, dots) {
  const found = new Float64Array(classes.length + 1); // the missing come first
  for (let i = 0; i < dots.length; i++) found[values[dots[i]] + 1]++;
  return found;
}

function moments(column, dots) {
  if (column.classes) return { counts: counts(column, dots) };
  const found = mean(column.values, dots);
  let squares = 0;
  for (let dot = 0; dot < dots.length; dot++) {
    if (Number.isFinite(column.values[dot])) squares += (column.values[dot] - found.mean) ** 2;
  }
  return { ...found, deviation: Math.sqrt(squares / found.count) };
}

const everyDot = Int32Array.from(rows.keys());
const compared = [...sides, ...features].filter((column) => !column.identifies);
const overall = new Map(compared.map((column) => [column, moments(column, everyDot)]));
const ranked = (found) => found.filter(({ size }) => size > 0).sort((a, b) => b.size - a.size);

// Along a way, by their range in the map's own units, as `changes_along` ranks them in Python.
export function changes(dots) {
  const change = (column) => {
    const [low, high] = extent(dots.map((dot) => column.values[dot]));
    const size = column.classes ? Number(high > low) : (high - low) / (column.unit ?? 1);
    return { column, size, from: cell(column, dots[0]), to: cell(column, dots.at(-1)) };
  };
  return ranked(features.filter((column) => !column.identifies).map(change));
}

// Of some dots against all others: a measurement's means, or the shares of the most telling class.
// They are ranked in the column's standard deviations.
export function differences(dots) {
  const others = rows.length - dots.length;
  const ofClasses = (column) => {
    const all = overall.get(column).counts;
    const share = (count, code) => {
      const [inside, outside, usual] = [count / dots.length, (all[code] - count) / others, all[code] / rows.length];
      const size = (inside - outside) / Math.sqrt(usual * (1 - usual));
      const name = `${column.name} is ${column.classes[code - 1] ?? "empty"}`;
      return { name, size, inside: percent(inside), outside: percent(outside) };
    };
    return ranked(Array.from(counts(column, dots), share)).slice(0, 1);
  };
  const ofNumbers = (column) => {
    const [all, here] = [overall.get(column), mean(column.values, dots)];
    const rest = (all.count * all.mean - here.count * here.mean) / (all.count - here.count);
    const size = all.count > here.count && all.deviation > 1e-12 * Math.abs(all.mean) ? Math.abs(here.mean - rest) / all.deviation : 0;
    // Enough digits to show a tenth of a deviation, however far from 0 the values lie.
    const digits = Math.min(Math.max(Math.ceil(Math.log10(Math.abs(all.mean) / all.deviation)) + 2, 4), 15) || 4;
    return { name: column.name, size, inside: number(here.mean, digits), outside: number(rest, digits) };
  };
  return ranked(compared.flatMap((column) => (column.classes ? ofClasses : ofNumbers)(column)));
}
