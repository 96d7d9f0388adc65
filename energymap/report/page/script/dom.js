// Making elements, and writing numbers.

export const $ = (selector) => document.querySelector(selector);

// Children that are strings become text, so nothing from the data is ever read as markup.
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function shape(tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

export const line = (points, kind) => shape("polyline", { points: points.join(" "), class: kind });
export const tableRow = (...cells) => make("tr", {}, ...cells.map((cell) => make("td", {}, cell)));
export const many = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// For what the page computes. A user's own value is never rounded: see `cell` in data.js.
export function number(value, digits = 4) {
  if (Number.isNaN(value)) return "missing";
  if (Math.abs(value) >= 10 ** (digits - 1) && Math.abs(value) < 1e16) return String(Math.round(value));
  const rounded = Number(value.toPrecision(digits));
  return rounded && Math.abs(rounded) < 1e-4 ? rounded.toExponential() : String(rounded);
}

// 99.9% must not read as all.
export const percent = (share) => `${number(100 * share, share > 0.99 ? 5 : 2)}%`;

export function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (value < low) low = value;
    if (value > high) high = value;
  }
  return [low, high];
}

// Round values between low and high, at least `gap` apart.
export function ticks(low, high, gap) {
  const power = 10 ** Math.floor(Math.log10(gap));
  const step = [1, 2, 5, 10].find((factor) => factor * power >= gap) * power;
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}
