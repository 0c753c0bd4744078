// The bar at the top: the world's figures, and pause, step and resume.

import { call, explain } from "./api.js";
import { Chart } from "./chart.js";
import { byId, setText } from "./dom.js";
import { count, duration } from "./format.js";

const rateWindow = 2000;

export class Bar {
  #chart = new Chart();
  #samples = []; // { time, tick } over the last rateWindow, or else the last two
  #shown = "";

  /** acted is called after a button has done its work, with its error's message or "". */
  constructor(poller, acted) {
    this.refresh = poller.every(400, () => this.#fetch());
    for (const action of ["pause", "resume", "step"]) {
      byId(action).addEventListener("click", () => call(action).then(() => acted(""), (error) => acted(explain(error))));
    }
  }

  declare({ title, writable, access }) {
    document.title = title ? `${title} · ecsql` : "ecsql";
    setText(byId("title"), title);
    Object.assign(byId("access"), { hidden: false, title: access, textContent: writable ? "writable" : "read-only" });
    byId("access").classList.toggle("writable", writable);
  }

  async #fetch() {
    const { answer, rest } = await call("status");
    const { tick, entities, loop } = answer;
    setText(byId("tick"), count(tick));
    setText(byId("entities"), count(entities));
    this.#showRate(tick, loop?.paused);
    if (loop) this.#showLoop(tick, loop);
    return rest;
  }

  #showRate(tick, paused) {
    const time = performance.now();
    const counts = (s, i, all) => s.tick <= tick && (s.time > time - rateWindow || i === all.length - 1);
    this.#samples = paused ? [] : [...this.#samples.filter(counts), { time, tick }];
    const [first] = this.#samples;
    const rate = this.#samples.length > 1 ? (1000 * (tick - first.tick)) / (time - first.time) : 0;
    setText(byId("rate"), rate ? rate.toFixed(rate < 9.95 ? 1 : 0) : "–");
    if (rate) byId("rate").parentElement.hidden = false;
  }

  #showLoop(tick, loop) {
    const [on, off] = (loop.paused ? ["resume", "pause"] : ["pause", "resume"]).map(byId);
    const focused = document.activeElement === off;
    byId("transport").hidden = byId("median").parentElement.hidden = on.hidden = false;
    off.hidden = true;
    if (focused) on.focus();
    setText(byId("median"), loop.median ? duration(loop.median) : "–");
    const state = `${tick} ${loop.ticks.at(-1)?.number} ${loop.names.length}`;
    if (state !== this.#shown) this.#chart.show(loop);
    this.#shown = state;
  }
}
