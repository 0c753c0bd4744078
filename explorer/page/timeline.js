// The timeline: goes to a tick of the past, and rewinds the game to it.

import { call } from "./api.js";
import { byId, el, setText } from "./dom.js";
import { ask } from "./form.js";
import { count, megabytes, plural } from "./format.js";
import { destination, onTravel, past, travel } from "./moment.js";

export class Timeline {
  #slider = byId("slider");
  #box = byId("when");
  #status = null;
  #dragging = false; // The ends hold still meanwhile, or a running game would move the ticks under the pointer.
  #writable = false;
  #rewound;

  /** rewound is called when the game has been put back, by this page or by anybody else. */
  constructor(rewound) {
    this.#rewound = rewound;
    this.#slider.addEventListener("input", () => this.#go(this.#slider.value === this.#slider.max ? Infinity : this.#slider.valueAsNumber));
    this.#slider.addEventListener("pointerdown", () => this.#drag(true));
    for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => this.#drag(false));
    this.#box.addEventListener("keydown", ({ key }) => {
      const digits = /^\s*(\d[\d,]*)\s*$/.exec(this.#box.value)?.[1].replaceAll(",", "");
      this.#box.setCustomValidity(key !== "Enter" || digits ? "" : "A tick is a whole number.");
      if (key !== "Enter" || !this.#box.reportValidity()) return;
      this.#go(Number(digits));
      this.#box.blur();
    });
    this.#box.addEventListener("blur", () => this.#draw());
    byId("earlier").addEventListener("click", () => this.#go((destination() ?? this.#status.tick) - 1));
    byId("later").addEventListener("click", () => this.#go((destination() ?? Infinity) + 1));
    byId("present").addEventListener("click", () => travel(null));
    byId("rewind").addEventListener("click", () => this.#rewind());
    onTravel(() => {
      byId("rewinding").replaceChildren();
      this.#draw();
    });
  }

  declare({ writable }) {
    this.#writable = writable;
    this.#draw();
  }

  /** After a rewind or a new build, the past on show may be another world's. */
  show(status) {
    const replaced = this.#status && this.#status.epoch !== status.epoch;
    if (replaced && status.tick < this.#status.tick) this.#rewound();
    this.#status = status;
    if (replaced) travel(null);
    this.#draw();
  }

  #go(tick) {
    const first = Math.min(this.#status.past?.first ?? Infinity, past() ?? Infinity);
    travel(Math.max(tick, first) >= this.#status.tick ? null : Math.max(tick, first));
  }

  #drag(dragging) {
    this.#dragging = dragging;
    this.#draw();
  }

  #draw() {
    const span = this.#status?.past;
    document.body.classList.toggle("past", past() !== null);
    byId("timeline").hidden = !span && past() === null;
    byId("rewind").hidden = !this.#writable;
    for (const id of ["later", "present", "rewind"]) byId(id).disabled = destination() === null;
    if (!span) return;
    const { tick } = this.#status;
    if (document.activeElement !== this.#box) this.#box.value = count(past() ?? tick);
    if (this.#dragging) return;
    const first = Math.min(span.first, past() ?? Infinity);
    Object.assign(this.#slider, { min: first, max: tick, value: destination() ?? tick, title: reachOf(span, tick) });
    setText(byId("first"), count(first));
  }

  #rewind() {
    const [at, { epoch, past: span, loop }] = [past(), this.#status];
    const save = async () => {
      await call("rewind", { at, epoch });
      travel(null);
      this.#rewound();
    };
    const sampled = span?.firstKept === null || at < span?.firstKept;
    const effects = [
      "All that happened since is undone.",
      sampled && "From the file's history, hot values are those of the last sample before it.",
      loop && "The game is left paused.",
    ];
    ask(byId("rewinding"), { title: `Rewind the game to tick ${count(at)}?`, verb: "Rewind", save }, el("p.note", {}, effects.filter(Boolean).join(" ")));
  }
}

function reachOf({ first, firstKept, keptBytes, maxKeptBytes }, tick) {
  return [
    firstKept !== null && `${plural(tick - firstKept, "tick")} back in memory, in ${megabytes(keptBytes)} of at most ${megabytes(maxKeptBytes)}.`,
    first !== firstKept && `The file's history starts at tick ${count(first)}.`,
  ].filter(Boolean).join(" ");
}
