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
  pink: [[255, 160, 215]],
  cyan: [[94, 222, 232]],
  brown: [[176, 128, 88]],
  white: [[240, 243, 250]],
}));

function fromHSL(hue, saturation, lightness) {
  const reach = saturation * Math.min(lightness, 1 - lightness);
  return [0, 8, 4].map((offset) => {
    const k = (offset + hue / 30) % 12;
    return Math.round(255 * (lightness - reach * Math.max(-1, Math.min(k - 3, 9 - k, 1))));
  });
}

const wheel = (saturations, lightnesses) => Array.from({ length: 36 }, (_, i) => 10 * i)
  .flatMap((hue) => saturations.flatMap((s) => lightnesses.map((l) => fromHSL(hue, s, l))));

// Each has more colours than a frame has codes.
const vivid = wheel([0.55, 0.75, 0.95], [0.45, 0.55, 0.65, 0.75, 0.85]);
const muted = wheel([0.14, 0.2, 0.26], [0.36, 0.42, 0.48, 0.54, 0.6]);

/** Roughly how different two colours look. */
const distance = (a, b) => Math.hypot(1.5 * (a[0] - b[0]), 2 * (a[1] - b[1]), 1.2 * (a[2] - b[2]));

const apart = 80; // the distance at which two small dots are easily told apart

function familyOf(label) {
  const words = label.replace(/([a-z])([A-Z])/g, "$1 $2").toLowerCase().split(/[^a-z]+/);
  return named.get(words.find((word) => named.has(word)));
}

const ramp = [[104, 82, 200], [64, 140, 225], [50, 195, 185], [140, 222, 110], [252, 235, 100]];

export const grey = [98, 108, 130];

export const css = (rgb) => `rgb(${rgb.join(" ")})`;

export const rampGradient = `linear-gradient(to right, ${ramp.map(css).join(", ")})`;

function onRamp(share) {
  const at = share * (ramp.length - 1);
  const i = Math.min(Math.floor(at), ramp.length - 2);
  return ramp[i].map((low, channel) => Math.round(low + (ramp[i + 1][channel] - low) * (at - i)));
}

export const scale = Array.from({ length: 256 }, (_, code) => (code === noValue ? grey : onRamp(code / (noValue - 1))));

/** Gives each label a colour of its own when it is first seen, and keeps to it. */
export class Palette {
  #spare;
  #given;
  #gaps; // from each spare colour to the nearest that is taken

  /** A background's colours are dull, so that they are not taken for values. */
  constructor({ background = false } = {}) {
    this.#spare = background ? muted : vivid;
    this.#forget();
  }

  of(label) {
    if (!this.#given.has(label)) {
      const colour = this.#favourite(label) ?? this.#spare[this.#gaps.indexOf(Math.max(...this.#gaps))];
      this.#given.set(label, colour);
      this.#gaps = this.#gaps.map((gap, i) => Math.min(gap, distance(this.#spare[i], colour)));
    }
    return this.#given.get(label);
  }

  /** Returns the colours of labels that are shown together. Those that name a colour choose first. */
  ofAll(labels) {
    if (this.#given.size + labels.filter((label) => !this.#given.has(label)).length > this.#spare.length) this.#forget();
    for (const label of labels.filter(familyOf)) this.of(label);
    return labels.map((label) => this.of(label));
  }

  #favourite(label) {
    if (this.#spare === muted) return this.#given.size ? null : [96, 128, 116];
    const taken = [grey, ...this.#given.values()];
    const clear = (least) => (colour) => taken.every((other) => distance(colour, other) >= least);
    return familyOf(label)?.find(clear(apart / 2)) ?? distinct.find(clear(apart));
  }

  /** Refs and strings bring new labels without end. */
  #forget() {
    this.#given = new Map();
    this.#gaps = this.#spare.map((colour) => distance(colour, grey));
  }
}
