// The components and the tree of templates, with their counts.

import { byId, el, setText } from "./dom.js";
import { count } from "./format.js";
import { identifier, literal } from "./sql.js";

export function badgesOf({ storage, multiple, singleton, fields }) {
  const badges = [fields.length === 0 && "tag", multiple && "multiple", singleton && "singleton", storage !== "persistent" && storage];
  return badges.filter(Boolean).map((name) => el(`span.badge.${name}`, {}, name));
}

export class Catalog {
  #colouring;
  #ask;
  #components = [];
  #templates = [];

  /** ask runs a query in the console. */
  constructor(colouring, ask) {
    this.#colouring = colouring;
    this.#ask = ask;
    byId("filter").addEventListener("input", () => this.#filter());
  }

  declare({ components, templates }) {
    this.#components = components.map((c) => this.#component(c));
    const children = Map.groupBy(templates, (t) => t.parent);
    const below = (parent, depth) => (children.get(parent) ?? []).flatMap((t) => [this.#template(t, depth), ...below(t.name, depth + 1)]);
    this.#templates = below("", 0);
    byId("components").replaceChildren(...this.#components.map((entry) => entry.element));
    byId("templates").replaceChildren(...this.#templates.map((entry) => entry.element));
    if (templates.length === 0) byId("templates").append(el("p.empty", {}, "None are declared."));
    this.#filter();
  }

  /** Takes the counts by name. */
  showCounts({ rows, made }) {
    const countIn = (counts, name) => (Object.hasOwn(counts, name) ? counts[name] : 0);
    for (const { name, counter } of this.#components) setText(counter, count(countIn(rows, name)));
    for (const { name, counter, dot } of this.#templates) {
      const n = countIn(made, name);
      setText(counter, n ? count(n) : "");
      if (n) dot.style.background = dot.style.borderColor = this.#colouring.ofTemplate(name);
    }
  }

  #filter() {
    const wanted = byId("filter").value.trim().toLowerCase();
    for (const { element, words } of [...this.#components, ...this.#templates]) {
      element.hidden = !words.join(" ").toLowerCase().includes(wanted);
    }
  }

  #component(component) {
    const { name, description, required, fields } = component;
    const counter = el("span.count");
    const element = el("details", {},
      el("summary", {},
        el("div.line", {}, el("span.name", {}, name), badgesOf(component), counter),
        description && el("p.note", {}, description)),
      el("div.declared", {},
        fields.map((field) => this.#field(name, field)),
        required?.length && el("p.note", {}, `Requires ${required.join(", ")}`),
        el("button", { onclick: () => this.#ask(`SELECT * FROM ${identifier(name)}`) }, "Show rows")));
    element.dataset.component = name;
    return { name, element, counter, words: [name, description, ...fields.map((field) => field.name)] };
  }

  #field(component, field) {
    const { name, type, description, values, rules } = field;
    const colour = () => this.#colouring.choose(`${component}.${name}`);
    return el("div", {},
      el("div.line", {},
        field.colouring ? el("button.plain", { title: "Colour the map by this field", onclick: colour }, name) : name,
        el("span.type", {}, type)),
      [description, values?.join(" | "), rules].map((text) => text && el("p.note", {}, text)));
  }

  #template({ name, description }, depth) {
    const [counter, dot] = [el("span.count"), el("span.swatch")];
    const onclick = () => this.#ask(`SELECT handle, x, y FROM entity LEFT JOIN position USING (handle) WHERE template = ${literal(name)}`);
    const element = el("button.template.line", { title: description, onclick }, dot, el("bdi.name", {}, name), counter);
    element.style.setProperty("--depth", Math.min(depth, 8));
    return { name, element, counter, dot, words: [name, description] };
  }
}
