// The chart of recent ticks, each a bar stacked from its subsystems.

import { byId, el, freshContext, setText, swatch } from "./dom.js";
import { count, duration, plural, roundStep } from "./format.js";
import { css, grey, Palette } from "./palette.js";

const axis = 50; // pixels for the labels
const top = 6;
const fewestBars = 60;

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

const mean = (numbers) => sum(numbers) / (numbers.length || 1);

const quantile = (numbers, share) => numbers.toSorted((a, b) => a - b)[Math.floor(share * (numbers.length - 1))] ?? 0;

export class Chart {
  #canvas = byId("chart");
  #palette = new Palette();
  #timing = { names: [], ticks: [], remarks: [] }; // a tick is { number, times }, with milliseconds in the order of the names
  #shown = "";
  #pointer = null;
  #waiting = null;

  constructor() {
    this.#canvas.addEventListener("pointermove", (event) => {
      this.#pointer = event.offsetX;
      this.#draw();
    });
    this.#canvas.addEventListener("pointerleave", () => {
      this.#pointer = null;
      this.#timing = this.#waiting ?? this.#timing;
      this.#waiting = null;
      this.#draw();
    });
    new ResizeObserver(() => this.#draw()).observe(this.#canvas);
  }

  /** The chart holds still under the pointer, so that a spike can be read. */
  show({ names, ticks, remarks }) {
    byId("timing").hidden = false;
    const state = JSON.stringify([names, ticks.at(-1), remarks]);
    if (state === this.#shown) return;
    this.#shown = state;
    if (this.#pointer !== null) {
      this.#waiting = { names, ticks, remarks };
      return;
    }
    this.#timing = { names, ticks, remarks };
    this.#draw();
  }

  /** The last part is the commit. */
  #colour(part) {
    return css(part === this.#timing.names.length - 1 ? grey : this.#palette.of(String(part)));
  }

  #draw() {
    const { names, ticks } = this.#timing;
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    if (!width) return;
    const context = freshContext(this.#canvas, width, height);
    // One slow tick must not flatten the rest, so it may run off the top.
    const usual = 1.1 * Math.max(quantile(ticks.map((tick) => sum(tick.times)), 0.95), 0.002);
    const step = roundStep(usual / 4);
    const ceiling = step * Math.ceil(usual / step);
    const y = (ms) => Math.round(height - 1 - ((height - 1 - top) * ms) / ceiling);
    const bar = (width - axis) / Math.max(ticks.length, fewestBars);
    const x = (i) => Math.round(width - (ticks.length - i) * bar);
    const pointed = this.#pointer === null ? -1 : ticks.findIndex((_, i) => this.#pointer >= x(i) && this.#pointer < x(i + 1));

    context.textAlign = "right";
    for (let n = 0; n * step <= ceiling * 1.001; n++) {
      context.fillStyle = "#252d3d";
      context.fillRect(axis, y(n * step), width, 1);
      context.fillStyle = "#7a869e";
      if (n && ticks.length) context.fillText(duration(n * step), axis - 6, y(n * step) + 4);
    }
    const below = ticks.map(() => 0);
    names.forEach((_, part) => {
      context.fillStyle = this.#colour(part);
      ticks.forEach(({ times }, i) => {
        const [low, high] = [y(below[i]), y((below[i] += times[part]))];
        context.globalAlpha = pointed < 0 || pointed === i ? 0.9 : 0.4;
        context.fillRect(x(i), high, x(i + 1) - x(i), low - high);
      });
    });
    context.globalAlpha = 1;
    this.#list(ticks[pointed]);
  }

  /** Lists the parts, the slowest first, each with what is wrong with it. */
  #list(pointed) {
    const { names, ticks, remarks } = this.#timing;
    const times = pointed?.times ?? names.map((_, part) => mean(ticks.map((tick) => tick.times[part])));
    const span = ticks.length ? `mean of the last ${count(ticks.length)}` : "no ticks yet";
    setText(byId("span"), pointed ? `tick ${count(pointed.number)}: ${duration(sum(times))}` : span);
    const order = [...names.keys()].sort((a, b) => times[b] - times[a]);
    byId("parts").replaceChildren(...order.map((part) => el("div.part", {},
      el("div.key", {},
        swatch(this.#colour(part)),
        el("bdi", {}, names[part]),
        el("span", {}, ticks.length ? duration(times[part]) : "–"),
        el("span.note", {}, `${Math.round((100 * times[part]) / (sum(times) || 1))}%`)),
      remarksOn(remarks.slice(0, -1)[part]))), ...remarksOn(remarks.at(-1)).filter(Boolean));
  }
}

function remarksOn({ failures, lastFailure, interpreted } = {}) {
  return [
    failures && el("p.remark.error", {}, `Undone ${plural(failures, "time")}, last ${lastFailure}`),
    ...(interpreted ?? []).map((reason) => el("p.remark", {}, reason)),
  ];
}
