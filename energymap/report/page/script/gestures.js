// Mouse and touch on a plot: drag to move, scroll or pinch to zoom, click or tap to pick.

const CLICK = { mouse: 5, other: 12 }; // pixels that a pointer may stray without dragging

// `on` has hover(place, event), pick(place, event), outlining(), outline(places) and enclose(places).
export function listen(plot, on) {
  const { box } = plot;
  const pointers = new Map();
  let [start, dragged, outline] = [null, false, null];

  function place(event) {
    const { left, top } = box.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  // The middle of the pointers, and how far apart they are.
  function grip() {
    const [a, b = a] = pointers.values();
    return [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2, Math.hypot(a[0] - b[0], a[1] - b[1])];
  }

  function release(event) {
    pointers.delete(event.pointerId);
    on.outline((outline = null));
  }

  box.onpointerdown = (event) => {
    if (event.button) return;
    pointers.set(event.pointerId, (start = place(event)));
    dragged = pointers.size > 1;
    on.outline((outline = !dragged && on.outlining() ? [start] : null));
    box.setPointerCapture(event.pointerId);
  };
  box.onpointermove = (event) => {
    const now = place(event);
    if (!pointers.has(event.pointerId)) return on.hover(now, event);
    dragged ||= Math.hypot(now[0] - start[0], now[1] - start[1]) > (CLICK[event.pointerType] ?? CLICK.other);
    if (!dragged) return;
    on.hover(null);
    if (outline) {
      outline.push(now);
      return on.outline(outline);
    }
    const [left, top, apart] = grip();
    pointers.set(event.pointerId, now);
    const [newLeft, newTop, newApart] = grip();
    plot.move(newLeft - left, newTop - top);
    if (apart && newApart) plot.magnify(newApart / apart, newLeft, newTop);
  };
  box.onpointerup = (event) => {
    if (!pointers.has(event.pointerId)) return;
    if (!dragged) on.pick(start, event);
    else if (outline) on.enclose(outline);
    release(event);
  };
  box.onpointercancel = release;
  box.onpointerleave = () => on.hover(null);
  box.onwheel = (event) => {
    event.preventDefault();
    plot.magnify(Math.exp(-event.deltaY / (event.deltaMode ? 15 : 400)), ...place(event));
    on.hover(null);
  };
}
