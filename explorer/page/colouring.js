// What the map is coloured by: the menu, and the legend.

import { byId, el, swatch } from "./dom.js";
import { count, rounded } from "./format.js";
import { noValue } from "./frame.js";
import { css, grey, Palette, rampGradient } from "./palette.js";

const longestLegend = 10;

export const colourable = (field) => field.type !== "go" && field.type !== "bytes";

export class Colouring {
  #menu = byId("colour");
  #palettes = new Map();
  #range = null; // of the numbers seen so far, so that a value keeps its colour from frame to frame
  #legend = "";
  #changed;

  constructor(changed) {
    this.#changed = changed;
    this.#menu.addEventListener("change", () => this.choose(this.#menu.value));
  }

  /** Takes "component.field", or "" for templates. */
  choose(choice) {
    this.#menu.value = choice;
    this.#range = null;
    this.#changed();
  }

  /** The commonest templates get their colours first, so that a reload seldom changes them. */
  declare({ components }, made) {
    for (const [name] of Object.entries(made).sort(([, a], [, b]) => b - a)) this.ofTemplate(name);
    const chosen = this.#menu.value;
    const options = components.flatMap((c) => c.fields.filter(colourable).map((f) => {
      const value = `${c.name}.${f.name}`;
      return el("option", { value }, f.type.startsWith("vec") ? `length of ${value}` : value);
    }));
    this.#menu.replaceChildren(el("option", { value: "" }, "template"), ...options);
    this.#menu.value = options.some((option) => option.value === chosen) ? chosen : "";
    this.#changed();
  }

  get ready() {
    return this.#menu.length > 0;
  }

  request() {
    const [component, field] = this.#menu.value.split(".");
    return { component, field, range: this.#range };
  }

  ofTemplate(name) {
    return css(name ? this.#palette("").of(name) : grey);
  }

  /** Returns the colour of each code of a frame, given the request that it answers. */
  coloursOf(frame, { component, field }) {
    const choice = component ? `${component}.${field}` : "";
    if (choice === this.#menu.value) this.#range = frame.range;
    return this.#palette(choice).forFrame(frame);
  }

  #palette(choice) {
    if (!this.#palettes.has(choice)) this.#palettes.set(choice, new Palette());
    return this.#palettes.get(choice);
  }

  /** A density has only a sample of the colours, so its legend has no counts. */
  showLegend(frame, colours, byCode) {
    const entry = (label, code) => ({ label, colour: css(colours[code]), n: byCode[code] });
    const seen = (frame.labels ?? []).map(entry).filter(({ n }) => n).sort((a, b) => b.n - a.n);
    const keys = seen.slice(0, longestLegend).sort((a, b) => a.label.localeCompare(b.label, "en", { numeric: true }));
    const more = seen.length - keys.length;
    if (byCode[noValue]) keys.push(entry(frame.labels?.length === noValue ? "other" : "none", noValue));
    for (const key of keys) key.n = frame.density ? "" : count(key.n);
    const state = JSON.stringify([keys, more, frame.range]);
    if (state === this.#legend) return;
    this.#legend = state;
    const rows = [
      ...(frame.range ? rampOf(frame.range) : []),
      ...keys.map(({ label, colour, n }) => el("div.key", {}, swatch(colour), el("bdi", {}, label), el("span.note", {}, n))),
      ...(more ? [el("div.note", {}, `and ${more} more`)] : []),
    ];
    byId("legend").replaceChildren(...rows);
    byId("legend").hidden = rows.length === 0;
  }
}

function rampOf(range) {
  const ramp = el("div.ramp");
  ramp.style.background = rampGradient;
  return [ramp, el("div.ends", {}, range.map((end) => el("span", {}, rounded(end, 4))))];
}
