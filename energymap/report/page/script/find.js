// From what a user types to the rows that it names.

import { features, identifiers, rows, sides, view } from "data";

function where(values, wanted) {
  const dots = [];
  for (let dot = 0; dot < values.length; dot++) if (wanted(values[dot])) dots.push(dot);
  return dots;
}

function named(column, matches) {
  if (!column.classes) return [];
  const hits = (column.lowered ??= column.classes.map((name) => name.toLowerCase())).map(matches);
  return where(column.values, (code) => hits[code]);
}

function equal(column, text) {
  if (column.classes) {
    const typed = column.classes.indexOf(text); // "a" before "A"
    if (typed >= 0) return where(column.values, (code) => code === typed);
    return named(column, (name) => name === text.toLowerCase());
  }
  if (/^0\d/.test(text)) return []; // 0123 is a code, and not the number 123
  const wanted = column.values instanceof Float32Array && !Number.isInteger(+text) ? Math.fround(text) : +text;
  return where(column.values, (value) => value === wanted);
}

// The dots that match best, and how. Where rows have identifiers, a bare number is never taken for
// a row's position, which would pass a wrong row off as the one asked for.
export function find(text) {
  const numbered = (digits) => ({ dots: where(rows, (row) => row === +digits), how: `row ${digits}` });
  const search = (columns, match, how) => {
    for (const column of columns) {
      const dots = match(column);
      if (dots.length) return { dots, how: how(column) };
    }
  };
  const whole = (columns) => search(columns, (column) => equal(column, text), ({ name }) => `${name} is ${text}`);
  const within = (column) => named(column, (name) => name.includes(text.toLowerCase()));
  const part = (columns) => search(columns, within, ({ name }) => `${name} contains ${text}`);
  const [, prefix, digits] = text.match(/^(row\s*)?(0|[1-9]\d*)$/i) ?? [];
  const isPosition = digits && (prefix || (!identifiers.length && +digits < view.count));
  const titled = identifiers.find(({ name }) => text.startsWith(`${name} `)); // as in "id 17"
  return (
    whole(identifiers) ??
    (titled && search([titled], (column) => equal(column, text.slice(titled.name.length + 1)), () => text)) ??
    (isPosition ? numbered(digits) : undefined) ??
    whole(sides) ??
    part([...identifiers, ...sides]) ??
    whole(features) ?? { dots: [] }
  );
}

export const noMatch = view.shown < view.count ? "No row of this sample matches." : "No row matches.";
