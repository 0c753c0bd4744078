// Turns the mouse, touches and keys on the map into moves of the camera, clicks and hovering.

const slack = 4; // pixels that a click may wander

export function listenForGestures(canvas, camera, { panned, zoomed, clicked, hovered }) {
  const down = new Map();
  let travelled = 0;
  const place = (event) => ({ x: event.offsetX, y: event.offsetY });

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button > 1) return;
    canvas.setPointerCapture(event.pointerId);
    down.set(event.pointerId, place(event));
    travelled = down.size > 1 ? Infinity : 0;
  });

  canvas.addEventListener("pointermove", (event) => {
    const [from, to] = [down.get(event.pointerId), place(event)];
    if (!from) return hovered(to);
    down.set(event.pointerId, to);
    travelled += Math.hypot(to.x - from.x, to.y - from.y);
    if (travelled <= slack) return;
    const other = [...down.values()].find((p) => p !== to);
    if (other) {
      const gap = (p) => Math.max(Math.hypot(p.x - other.x, p.y - other.y), 1);
      camera.zoom(gap(to) / gap(from), other.x, other.y);
    } else {
      camera.pan(to.x - from.x, to.y - from.y);
    }
    canvas.classList.add("dragged");
    hovered(null);
    panned();
  });

  for (const type of ["pointerup", "pointercancel"]) {
    canvas.addEventListener(type, (event) => {
      canvas.classList.remove("dragged");
      if (down.delete(event.pointerId) && type === "pointerup" && travelled <= slack) clicked(place(event));
    });
  }

  canvas.addEventListener("pointerleave", () => hovered(null));

  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 5 : 1); // ctrlKey is a trackpad's pinch
    camera.zoom(2 ** (-Math.max(-400, Math.min(400, pixels)) / 300), event.offsetX, event.offsetY);
    zoomed();
  }, { passive: false });

  canvas.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const step = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] }[event.key];
    const factor = { "+": 1.5, "=": 1.5, "-": 1 / 1.5 }[event.key];
    if (step) {
      camera.pan(...step);
      panned();
    } else if (factor) {
      camera.zoom(factor);
      zoomed();
    } else {
      return;
    }
    event.preventDefault();
  });
}
