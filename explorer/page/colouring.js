// What the map is coloured by: the menu, and the legend.

import { byId, el, swatch } from "./dom.js";
import { count, ends } from "./format.js";
import { firstLacking, noValue } from "./frame.js";
import { recall, remember } from "./memory.js";
import { css, grey, Palette, rampGradient, scale } from "./palette.js";

const longestLegend = 10;

export class Colouring {
  #menu = byId("colour");
  #palettes = new Map();
  #background = new Palette({ background: true });
  #range = null; // of the numbers seen so far, so that a value keeps its colour from frame to frame
  #legend = "";
  #memory = ""; // the name under which this world's choice is remembered
  #changed;

  constructor(changed) {
    this.#changed = changed;
    this.#menu.addEventListener("change", () => this.choose(this.#menu.value));
  }

  /** Takes "component.field", or "" for templates. */
  choose(choice) {
    this.#menu.value = choice;
    this.#range = null;
    remember(this.#memory, choice);
    this.#changed();
  }

  /** The commonest templates get their colours first, so that a reload seldom changes them. */
  declare({ title, colour, components }, made) {
    this.#palette("").ofAll(Object.keys(made).filter(Boolean).sort((a, b) => made[b] - made[a]));
    this.#memory = `colour.${title}.${colour}`;
    const wishes = [this.ready ? this.#menu.value : null, recall(this.#memory), colour, ""];
    const options = components.flatMap((c) => c.fields.filter((f) => f.colouring).map((f) => {
      const value = `${c.name}.${f.name}`;
      if (f.choices) this.#palette(value).ofAll(f.choices.slice(0, longestLegend));
      return el("option", { value }, f.axes || f.list ? `length of ${value}` : value);
    }));
    this.#menu.replaceChildren(el("option", { value: "" }, "template"), ...options);
    this.#menu.value = wishes.find((wish) => [...this.#menu.options].some((option) => option.value === wish));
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
    const values = frame.labels ? this.#palette(choice).ofAll(frame.labels) : scale;
    return [...Array.from({ length: firstLacking }, (_, code) => values[code] ?? grey), ...this.#background.ofAll(frame.templates ?? [])];
  }

  #palette(choice) {
    if (!this.#palettes.has(choice)) this.#palettes.set(choice, new Palette());
    return this.#palettes.get(choice);
  }

  /** A density has only a sample of the colours, so its legend has no counts. */
  showLegend(frame, colours, byCode) {
    const keyOf = (code) => ({ label: frame.labelOf(code), colour: css(colours[code]), n: frame.density ? "" : count(byCode[code]) });
    const commonest = (labels, first) => {
      const codes = (labels ?? []).map((_, i) => first + i).filter((code) => byCode[code]).sort((a, b) => byCode[b] - byCode[a]);
      const keys = codes.slice(0, longestLegend).map(keyOf).sort((a, b) => a.label.localeCompare(b.label, "en", { numeric: true }));
      return { keys, more: codes.length - keys.length };
    };
    const values = commonest(frame.labels, 0);
    const lacking = commonest(frame.templates, firstLacking);
    if (byCode[noValue]) lacking.keys.push(keyOf(noValue));
    const state = JSON.stringify([values, lacking, frame.range]);
    if (state === this.#legend) return;
    this.#legend = state;
    const rows = [...rampOf(frame.range), ...rowsOf(values, "div.key"), ...rowsOf(lacking, "div.key.lacking")];
    byId("legend").replaceChildren(...rows);
    byId("legend").hidden = rows.length === 0;
  }
}

function rowsOf({ keys, more }, selector) {
  const rows = keys.map(({ label, colour, n }) => el(selector, {}, swatch(colour), el("bdi", {}, label), el("span.note", {}, n)));
  return more ? [...rows, el("div.note", {}, `and ${more} more`)] : rows;
}

function rampOf(range) {
  if (!range) return [];
  const ramp = el("div.ramp");
  ramp.style.background = rampGradient;
  return [ramp, el("div.ends", {}, ends(range).map((end) => el("span", {}, end)))];
}
