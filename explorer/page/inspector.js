// The inspector: every component of the selected entity, and who refers to it.

import { badgesOf } from "./catalog.js";
import { byId, el } from "./dom.js";
import { Edits } from "./edits.js";
import { FieldRow } from "./field.js";
import { count } from "./format.js";
import { onTravel, read } from "./moment.js";
import { linkTo, onSelect, parseHandle, select, selected } from "./selection.js";

export class Inspector {
  #panel = byId("entity");
  #map;
  #edits;
  #world = null;
  #subject = ""; // what the cards were made for
  #cards = new Map(); // by what they show, so that one stays put, with its editor, while others come and go

  constructor(poller, map, wrote) {
    this.#map = map;
    this.#edits = new Edits(() => map.middle, wrote);
    this.refresh = poller.every(200, () => this.#fetch());
    onSelect(this.refresh);
    onTravel(this.refresh);
    byId("goto").addEventListener("submit", (event) => event.preventDefault());
    byId("handle").addEventListener("keydown", ({ key, target }) => {
      const handle = parseHandle(target.value);
      target.setCustomValidity(key !== "Enter" || handle ? "" : "A handle is a whole number from 1 to 2^53.");
      if (key !== "Enter" || !target.reportValidity()) return;
      select(handle);
      target.value = "";
    });
  }

  declare(world) {
    this.#world = world;
    this.#edits.declare(world);
    this.#cards.clear();
    this.refresh();
  }

  /** Drops how the entity was last seen, which after a rewind may not have happened. */
  forget() {
    this.#subject = "";
    this.refresh();
  }

  async #fetch() {
    const handle = selected();
    if (!handle || !this.#world) return this.#showNone();
    const { answer, rest, at } = await read("entity", { handle });
    if (handle !== selected()) return rest;
    const subject = `${handle} ${at === null} ${this.#edits.allowed}`;
    if (subject !== this.#subject) this.#cards.clear();
    this.#subject = subject;
    if (answer.alive) this.#show(handle, answer, at);
    else if (at === null) this.#showGone(handle);
    else this.#showNotice(`There was no entity #${handle} at tick ${count(at)}.`);
    return rest;
  }

  #showNone() {
    this.#subject = "";
    this.#showNotice("Click an entity on the map, or a handle in a query's result.");
  }

  #showNotice(text) {
    this.#map.select(null);
    this.#arrange([[text, () => ({ element: el("p.empty", {}, text) })]]);
  }

  /** What an entity last was stays on show, since that is often what one wants to know. */
  #showGone(handle) {
    this.#map.select(null);
    if (this.#cards.has("gone")) return;
    const message = this.#cards.size ? `#${handle} has despawned. This is how it was last seen.` : `There is no entity #${handle}.`;
    const notice = ["gone", () => ({ element: el("p.identity.error", {}, message) })];
    this.#arrange([notice, ...[...this.#cards.keys()].map((key) => [key])]);
  }

  #show(handle, { template, unloaded, components, referrers, moreReferrers }, at) {
    const declared = (name) => this.#world.components.find((c) => c.name === name);
    const known = components.filter((c) => declared(c.name));
    const keyOf = (c) => `component ${c.name} ${c.rows.length} ${c.more} ${unloaded}`;
    const names = known.map((c) => c.name);
    this.#arrange([
      [`tick ${at}`, () => ({ element: el("p.then", { hidden: at === null }, `As it was at tick ${count(at)}`) })],
      [`identity ${template} ${names} ${unloaded}`, () => this.#identity(handle, template, names, unloaded)],
      ...known.map((c) => [keyOf(c), () => this.#card(handle, declared(c.name), c, this.#edits.allowed && !unloaded)]),
      [JSON.stringify([referrers, moreReferrers]), () => referrersCard(referrers, moreReferrers)],
    ]);
    const values = (c) => c.rows.flat();
    for (const c of known) {
      const { fields } = this.#cards.get(keyOf(c));
      values(c).forEach((value, i) => fields[i]?.show(value));
    }
    const refs = components.flatMap(values).filter((value) => value.kind === "handle").slice(0, 100);
    this.#map.select({
      handle,
      label: `${template} #${handle}`.trim(),
      links: [
        ...referrers.map((referrer) => ({ handle: referrer.handle, outgoing: false })),
        ...refs.map((ref) => ({ handle: Number(ref.text), outgoing: true })),
      ],
    });
  }

  /** Shows the cards of [key, make] pairs, making only those that are not there yet. */
  #arrange(wanted) {
    this.#cards = new Map(wanted.map(([key, make]) => [key, this.#cards.get(key) ?? make()]));
    const elements = [...this.#cards.values()].map((card) => card.element);
    for (const child of [...this.#panel.children]) {
      if (!elements.includes(child)) child.remove();
    }
    elements.forEach((element, i) => {
      if (this.#panel.children[i] !== element) this.#panel.insertBefore(element, this.#panel.children[i] ?? null);
    });
    this.#panel.classList.toggle("gone", this.#cards.has("gone"));
  }

  #identity(handle, template, components, unloaded) {
    const description = this.#world.templates.find((t) => t.name === template)?.description;
    const line = el("div.line", {},
      el("bdi", {}, template || "entity"),
      el("span.handle", {}, `#${handle}`),
      unloaded && el("span.badge.transient", { title: "It is only in the file, and no subsystem sees it" }, "unloaded"));
    const actions = this.#edits.allowed && el("div.actions", {},
      unloaded
        ? el("button", { id: "load", onclick: () => this.#edits.load(handle) }, "Load")
        : el("button", { id: "add", onclick: () => this.#edits.add(handle, components) }, "Add component"),
      el("button", { id: "despawn", onclick: () => this.#edits.despawn(handle) }, "Despawn"));
    return { element: el("div.identity", {}, line, description && el("p.note", {}, description), actions) };
  }

  #card(handle, declared, { name, rows, more }, allowed) {
    const instances = rows.map((_, instance) => declared.fields.map((field) => {
      const save = (typed) => this.#edits.set({ handle, component: name, instance, field: field.name, ...typed });
      return new FieldRow(field, allowed ? save : null);
    }));
    const remover = (instance) => {
      const title = declared.multiple ? "Remove this instance" : `Remove ${name}`;
      return allowed && el("button.remove", { title, ariaLabel: title, onclick: () => this.#edits.remove(handle, declared, instance) }, "×");
    };
    const element = el("section.card", {},
      el("h3.line", { title: declared.description }, el("span.name", {}, name), badgesOf(declared), !declared.multiple && remover(0)),
      instances.map((fields, i) => el("div.instance", {}, declared.multiple && remover(i), fields.map((field) => field.element))),
      more && el("p.note", {}, `and ${count(more)} more instances`));
    element.dataset.component = name;
    return { element, fields: instances.flat() };
  }
}

function referrersCard(referrers, more) {
  const row = ({ handle, template, component, field }) => el("div.field", {},
    el("span", { title: `${component}.${field}` }, `${component}.${field}`),
    el("div.value", {}, linkTo(handle), el("bdi.note", {}, template)));
  return {
    element: el("section.card.referrers", { hidden: referrers.length === 0 },
      el("h3", {}, "Referred to by"), referrers.map(row), more && el("p.note", {}, "and more, which SQL can list")),
  };
}
