// Lets the borders between the panels be dragged.

import { byId } from "./dom.js";
import { recall, remember } from "./memory.js";

const smallest = 120;

export function enableSplitters() {
  for (const splitter of document.querySelectorAll(".splitter")) {
    const { size, panel, edge } = splitter.dataset;
    const resize = (pixels) => document.documentElement.style.setProperty(size, `${Math.max(pixels, smallest)}px`);
    if (Number.isFinite(recall(`size.${panel}`))) resize(recall(`size.${panel}`));
    splitter.addEventListener("pointerdown", (event) => {
      event.preventDefault();
      splitter.setPointerCapture(event.pointerId);
    });
    splitter.addEventListener("pointermove", ({ pointerId, clientX, clientY }) => {
      if (!splitter.hasPointerCapture(pointerId)) return;
      const { left, right, bottom } = byId(panel).getBoundingClientRect();
      const pixels = { right: clientX - left, left: right - clientX, top: bottom - clientY }[edge];
      resize(pixels);
      remember(`size.${panel}`, pixels);
    });
  }
}
