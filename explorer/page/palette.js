// Chooses colours, as [red, green, blue].

import { noValue } from "./frame.js";

const distinct = [
  [92, 179, 255], [255, 154, 98], [95, 216, 164], [195, 161, 255], [255, 112, 140], [94, 222, 232],
  [244, 143, 208], [190, 220, 100], [130, 140, 255], [214, 186, 150], [64, 170, 150], [226, 232, 245],
];

// A team that is called red had better be red.
const named = new Map(Object.entries({
  red: [[255, 107, 118], [255, 178, 160], [214, 60, 96], [255, 140, 90], [244, 143, 208]],
  blue: [[77, 163, 255], [158, 222, 255], [104, 112, 245], [60, 205, 225], [175, 170, 255]],
  green: [[95, 216, 164], [190, 230, 120], [50, 160, 110]],
  yellow: [[245, 225, 95]],
  orange: [[255, 160, 80]],
  purple: [[185, 135, 255]],
}));

const ramp = [[104, 82, 200], [64, 140, 225], [50, 195, 185], [140, 222, 110], [252, 235, 100]];

export const grey = [98, 108, 130];

export const css = (rgb) => `rgb(${rgb.join(" ")})`;

export const rampGradient = `linear-gradient(to right, ${ramp.map(css).join(", ")})`;

function onRamp(share) {
  const at = share * (ramp.length - 1);
  const i = Math.min(Math.floor(at), ramp.length - 2);
  return ramp[i].map((low, channel) => Math.round(low + (ramp[i + 1][channel] - low) * (at - i)));
}

const scale = Array.from({ length: 256 }, (_, code) => (code === noValue ? grey : onRamp(code / (noValue - 1))));

/** Gives each label a colour when it is first seen, and the same one ever after. */
export class Palette {
  #given = new Map();
  #used = new Map();

  of(label) {
    if (!this.#given.has(label)) {
      const words = label.replace(/([a-z])([A-Z])/g, "$1 $2").toLowerCase().split(/[^a-z]+/);
      const family = named.get(words.find((word) => named.has(word))) ?? distinct;
      const n = this.#used.get(family) ?? 0;
      this.#used.set(family, n + 1);
      if (this.#given.size >= 10000) this.#given.clear(); // refs bring new labels without end
      this.#given.set(label, family[n % family.length]);
    }
    return this.#given.get(label);
  }

  /** Returns the colour of each code of a frame. */
  forFrame({ labels }) {
    if (!labels) return scale;
    for (const label of labels.toSorted()) this.of(label);
    return Array.from({ length: 256 }, (_, code) => (code < labels.length ? this.of(labels[code]) : grey));
  }
}
