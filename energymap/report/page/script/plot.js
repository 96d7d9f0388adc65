// A scatter plot with equal axes. Dots go on a canvas, and the few marks over them in an SVG.

import { extent, line, make, number, shape, ticks } from "dom";

// Blends a packed colour into the pixels around `centre`: red and blue at once, then green.
function stamp(pixels, centre, offsets, covers, colour) {
  for (let i = 0; i < offsets.length; i++) {
    const at = centre + offsets[i];
    const outer = mix(colour & 0xff00ff, pixels[at] & 0xff00ff, covers[i]) & 0xff00ff;
    const green = mix(colour & 0xff00, pixels[at] & 0xff00, covers[i]) & 0xff00;
    pixels[at] = outer | green | 0xff000000;
  }
}

function mix(over, under, cover) {
  return (Math.imul(over, cover) + Math.imul(under, 256 - cover)) >> 8;
}

export class Plot {
  colours = null; // packed, one for each dot
  order = null; // the dots from bottom to top
  names = null; // of the axes; without them there is no grid
  layers = []; // functions that return marks

  constructor(box, x, y) {
    Object.assign(this, { box, canvas: make("canvas"), svg: shape("svg", {}) });
    box.append(this.canvas, this.svg);
    this.measure();
    this.show(x, y);
    new ResizeObserver(() => this.draw()).observe(box);
  }

  measure() {
    [this.width, this.height] = [this.box.clientWidth, this.box.clientHeight];
  }

  show(x, y) {
    Object.assign(this, { x, y, bounds: [extent(x), extent(y)] });
    this.fit();
  }

  fit() {
    this.centre = this.bounds.map(([low, high]) => (low + high) / 2);
    this.zoom = 1;
    this.draw();
  }

  // Pixels to a unit of the data.
  get scale() {
    const [wide, high] = this.bounds.map(([low, top]) => top - low);
    const margin = this.names ? 70 : 24;
    const fitting = Math.min((this.width - margin) / wide, (this.height - margin) / high);
    return this.zoom * (Number.isFinite(fitting) && fitting > 0 ? fitting : 1);
  }

  toScreen(x, y) {
    const { scale, centre } = this;
    return [this.width / 2 + (x - centre[0]) * scale, this.height / 2 - (y - centre[1]) * scale];
  }

  toData(left, top) {
    const { scale, centre, width, height } = this;
    return [centre[0] + (left - width / 2) / scale, centre[1] - (top - height / 2) / scale];
  }

  ring(dot, r, kind) {
    const [cx, cy] = this.toScreen(this.x[dot], this.y[dot]);
    return shape("circle", { cx, cy, r, class: kind });
  }

  move(right, down) {
    this.centre = this.toData(this.width / 2 - right, this.height / 2 - down);
    this.draw();
  }

  magnify(factor, left = this.width / 2, top = this.height / 2) {
    const held = this.toData(left, top);
    this.zoom = Math.min(Math.max(this.zoom * factor, 0.5), 1e5);
    const [movedLeft, movedTop] = this.toScreen(...held);
    this.move(left - movedLeft, top - movedTop);
  }

  // The nearest allowed dot within `reach` pixels, or -1.
  nearest(left, top, reach, allowed) {
    const [[atX, atY], { x, y }] = [this.toData(left, top), this];
    let [best, least] = [-1, (reach / this.scale) ** 2];
    for (let dot = 0; dot < x.length; dot++) {
      const square = (x[dot] - atX) ** 2 + (y[dot] - atY) ** 2;
      if (square < least && allowed(dot)) [best, least] = [dot, square];
    }
    return best;
  }

  // Moves only if the dot is out of sight.
  reveal(dot) {
    const [left, top] = this.toScreen(this.x[dot], this.y[dot]);
    if (Math.min(left, top, this.width - left, this.height - top) > 15) return;
    this.centre = [this.x[dot], this.y[dot]];
    this.draw();
  }

  // At most once a frame, however many events ask.
  draw() {
    this.pending ||= requestAnimationFrame(() => {
      this.pending = 0;
      this.measure();
      if (!this.width || !this.height || !this.colours) return;
      this.paint();
      this.mark();
    });
  }

  mark() {
    if (!this.width || !this.height) return;
    this.svg.replaceChildren(...this.grid(), ...this.layers.flatMap((layer) => layer()));
  }

  // Writing pixels is many times faster than 100,000 calls of arc().
  paint() {
    const ratio = Math.min(devicePixelRatio, 2);
    const [wide, high] = [this.width, this.height].map((side) => Math.round(side * ratio));
    const { x, y, colours, order } = this;
    const room = Math.sqrt((this.width * this.height * this.zoom) / x.length);
    const radius = ratio * Math.min(Math.max(0.2 * room, 1), 4.5);
    const edge = Math.ceil(radius);
    const [offsets, covers] = [[], []];
    for (let down = -edge; down <= edge; down++) {
      for (let right = -edge; right <= edge; right++) {
        const cover = Math.min(radius + 0.5 - Math.hypot(right, down), 1);
        if (cover < 0.1) continue;
        offsets.push(down * wide + right);
        covers.push(Math.round(220 * cover)); // of 256, so that a crowd looks denser
      }
    }
    if (this.image?.width !== wide || this.image.height !== high) {
      this.image = new ImageData(wide, high);
      Object.assign(this.canvas, { width: wide, height: high });
    }
    const pixels = new Int32Array(this.image.data.buffer).fill(-1);
    const [scale, [middleX, middleY]] = [this.scale * ratio, this.centre];
    for (let turn = 0; turn < x.length; turn++) {
      const dot = order[turn];
      const left = Math.round(wide / 2 + (x[dot] - middleX) * scale);
      const top = Math.round(high / 2 - (y[dot] - middleY) * scale);
      if (left >= edge && left < wide - edge && top >= edge && top < high - edge) {
        stamp(pixels, top * wide + left, offsets, covers, colours[dot]);
      }
    }
    this.canvas.getContext("2d").putImageData(this.image, 0, 0);
  }

  grid() {
    if (!this.names) return [];
    const { width, height, names } = this;
    const [[left, top], [right, bottom]] = [this.toData(30, 25), this.toData(width - 30, height - 25)];
    const marks = [
      shape("text", { x: width - 2, y: height - 17, "text-anchor": "end" }, `${names[0]} →`),
      shape("text", { x: 2, y: 11 }, `↑ ${names[1]}`),
    ];
    for (const value of ticks(left, right, 80 / this.scale)) {
      const [x] = this.toScreen(value, 0);
      marks.push(line([x, 0, x, height], "grid"));
      marks.push(shape("text", { x: x + 3, y: height - 3 }, number(value, 7)));
    }
    for (const value of names[1] === "jitter" ? [] : ticks(bottom, top, 80 / this.scale)) {
      const [, y] = this.toScreen(0, value);
      marks.push(line([0, y, width, y], "grid"), shape("text", { x: 2, y: y - 3 }, number(value, 7)));
    }
    return marks;
  }
}
