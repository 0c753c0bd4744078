// The bar at the top: the world's figures, whether the game runs, and pause, step and resume.

import { call, explain, Refusal } from "./api.js";
import { Chart } from "./chart.js";
import { byId, setText } from "./dom.js";
import { count, duration, rounded } from "./format.js";
import { RateMeter } from "./rate.js";

const patience = 3000; // for an answer that costs nothing; a suspended process takes the request and says no more

export class Bar {
  #chart = new Chart();
  #meter = new RateMeter();
  #heard;

  /** acted is called after a button has done its work, with its error's message or "". heard gets each status. */
  constructor(poller, acted, heard) {
    this.refresh = poller.every(400, () => this.#fetch());
    this.#heard = heard;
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
    const timer = setTimeout(() => this.#showHalt("not answering"), patience);
    try {
      const { answer, rest } = await call("status");
      this.#show(answer);
      this.#heard(answer);
      return rest;
    } catch (error) {
      this.#showHalt(error instanceof Refusal ? "out of date" : "not answering");
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  #show({ tick, entities, loop }) {
    setText(byId("tick"), count(tick));
    setText(byId("entities"), count(entities));
    byId("halt").hidden = true;
    this.#showRate(loop ? loop.rate : this.#meter.measure(tick, performance.now()));
    if (!loop) return;
    byId("median").parentElement.hidden = false;
    setText(byId("median"), loop.median ? duration(loop.median) : "–");
    this.#chart.show(loop);
    if (loop.ended) this.#showHalt(loop.error ? `ended: ${loop.error}` : "ended");
    else this.#showTransport(loop.paused);
  }

  #showRate(rate) {
    setText(byId("rate"), rate ? rounded(rate, rate < 99.5 ? 2 : 3) : "–");
    if (rate) byId("rate").parentElement.hidden = false;
  }

  #showTransport(paused) {
    const [on, off] = (paused ? ["resume", "pause"] : ["pause", "resume"]).map(byId);
    const focused = document.activeElement === off;
    byId("transport").hidden = false;
    on.hidden = false;
    off.hidden = true;
    if (focused) on.focus();
  }

  /** A game that plays no more has no rate, and nothing to pause. */
  #showHalt(reason) {
    Object.assign(byId("halt"), { hidden: false, title: reason });
    setText(byId("halt"), reason);
    byId("transport").hidden = true;
    this.#showRate(0);
  }
}
