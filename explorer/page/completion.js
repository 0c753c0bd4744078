// Tab completion of keywords, tables, columns and templates.

import { byId, el } from "./dom.js";
import { identifier, keywords, literal, tokens } from "./sql.js";

export class Completion {
  #input;
  #list = byId("completions");
  #columns = new Map(); // by table
  #templates = [];
  #offer = null; // { start, choices, at }

  constructor(input) {
    this.#input = input;
    for (const type of ["input", "blur", "pointerdown"]) input.addEventListener(type, () => this.#close());
  }

  declare({ components, templates }) {
    this.#columns = new Map([
      ["entity", ["handle", "template"]],
      ["near", ["handle", "distance"]],
      ["nearest", ["handle", "distance"]],
      ...components.map((c) => [c.name, ["handle", ...(c.multiple ? ["instance"] : []), ...c.fields.flatMap((f) => f.columns ?? [])]]),
    ]);
    this.#templates = templates.map((t) => t.name);
  }

  isTable(name) {
    return this.#columns.has(name);
  }

  /** Reports whether it used the key. A Tab with nothing to complete still moves the focus. */
  handle({ key, shiftKey }) {
    if (!this.#offer) return key === "Tab" && !shiftKey && this.#open();
    const { choices, at } = this.#offer;
    const step = { ArrowDown: 1, ArrowUp: -1, Tab: shiftKey ? -1 : 1 }[key];
    if (step) this.#highlight((at + step + choices.length) % choices.length);
    else if (key === "Enter") this.#accept(choices[at]);
    else if (key !== "Shift") this.#close();
    return Boolean(step) || key === "Enter" || key === "Escape";
  }

  #candidates(before) {
    const [second, last] = [{}, {}, ...tokens(before)].slice(-2);
    if (last.kind === "string") return { typed: last.text, names: this.#templates.map(literal) };
    if (last.text === ".") return { typed: "", names: this.#columnsOf(second.text) };
    if (last.kind !== "word") return { typed: "", names: [] };
    if (second.text === ".") return { typed: last.text, names: this.#columnsOf(tokens(before).at(-3)?.text) };
    const tables = [...this.#columns.keys()].map(identifier);
    return { typed: last.text, names: [...tables, ...this.#columnsOf(), ...Array.from(keywords, (word) => word.toUpperCase())] };
  }

  #columnsOf(table) {
    return (this.#columns.get(table) ?? [...this.#columns.values()].flat()).map(identifier);
  }

  #open() {
    const before = this.#input.value.slice(0, this.#input.selectionEnd);
    const { typed, names } = this.#candidates(before);
    const choices = [...new Set(names)].filter((name) => name.replace(/^"/, "").toLowerCase().startsWith(typed.toLowerCase()));
    if (choices.length === 0) return false;
    this.#offer = { start: before.length - typed.length, choices, at: 0 };
    if (choices.length === 1) {
      this.#accept(choices[0]);
      return true;
    }
    const onpointerdown = (event) => {
      event.preventDefault();
      this.#accept(event.target.textContent);
    };
    this.#list.replaceChildren(...choices.map((choice) => el("li", { role: "option", onpointerdown }, choice)));
    this.#list.hidden = false;
    this.#highlight(0);
    return true;
  }

  #highlight(at) {
    this.#offer.at = at;
    [...this.#list.children].forEach((item, i) => item.setAttribute("aria-selected", i === at));
    this.#list.children[at].scrollIntoView({ block: "nearest" });
  }

  #accept(choice) {
    this.#input.setRangeText(choice, this.#offer.start, this.#input.selectionEnd, "end");
    this.#input.dispatchEvent(new Event("input"));
  }

  #close() {
    this.#offer = null;
    this.#list.hidden = true;
  }
}
