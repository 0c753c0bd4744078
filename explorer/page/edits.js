// The inspector's writes: setting a field, adding and removing a component, spawning, loading and despawning.

import { call } from "./api.js";
import { byId, el } from "./dom.js";
import { ask } from "./form.js";
import { FieldInput } from "./input.js";
import { onTravel, past } from "./moment.js";
import { onSelect, select } from "./selection.js";

const place = { name: "place", axes: ["x", "y"] };

const labelled = (name, control) => el("div.field", {}, el("span", {}, name), control);

const menu = (label, names) => el("select", { ariaLabel: label }, names.map((value) => el("option", { value }, value || "none")));

export class Edits {
  #place = byId("edit");
  #wrote;
  #world = null;

  /** middle returns the place that the map looks at, as the text of x and y. */
  constructor(middle, wrote) {
    this.#wrote = wrote;
    byId("spawn").addEventListener("click", () => this.#spawn(middle()));
    onSelect(() => this.#reset());
    onTravel(() => this.#reset());
  }

  declare(world) {
    this.#world = world;
    this.#reset();
  }

  get allowed() {
    return Boolean(this.#world?.writable) && past() === null;
  }

  set(request) {
    return this.#write("set", request);
  }

  /** has names the components that the entity has. */
  add(handle, has) {
    const offered = this.#world.components.filter((c) => c.multiple || !has.includes(c.name));
    const choice = menu("Component", offered.map((c) => c.name));
    const details = el("div");
    let inputs = [];
    choice.onchange = () => {
      const { fields = [], required } = offered[choice.selectedIndex] ?? {};
      const missing = required?.filter((name) => !has.includes(name)) ?? [];
      inputs = fields.filter((f) => f.editable).map((f) => [f.name, new FieldInput(f, f.initial)]);
      details.replaceChildren(
        ...inputs.map(([name, input]) => labelled(name, input.element)),
        missing.length ? el("p.note", {}, `It requires ${missing.join(", ")}, which comes with it.`) : "");
    };
    choice.onchange();
    const typed = () => Object.fromEntries(inputs.map(([name, input]) => [name, input.typed]).filter(([, t]) => t));
    const save = () => this.#write("add", { handle, component: choice.value, fields: typed() });
    ask(this.#place, { title: `Add to #${handle}`, verb: "Add", save }, labelled("component", choice), details);
  }

  remove(handle, { name, multiple }, instance) {
    const save = () => this.#write("remove", { handle, component: name, instance });
    ask(this.#place, { title: `Remove ${multiple ? `${name}[${instance}]` : name} from #${handle}?`, verb: "Remove", save });
  }

  load(handle) {
    ask(this.#place, { title: `Load #${handle}?`, verb: "Load", save: () => this.#write("load", { handle }) });
  }

  despawn(handle) {
    ask(this.#place, { title: `Despawn #${handle}?`, verb: "Despawn", save: () => this.#write("despawn", { handle }) });
  }

  #spawn(middle) {
    const choice = menu("Template", [...this.#world.spawnable, ""]);
    const input = new FieldInput(place, { text: `(${middle.join(", ")})` });
    const save = async () => {
      const axes = middle.map((text, i) => input.typed?.axes[i] ?? text);
      select((await this.#write("spawn", { template: choice.value, place: { axes } })).handle);
    };
    ask(this.#place, { title: "Spawn an entity", verb: "Spawn", save }, labelled("template", choice), labelled("at", input.element));
  }

  async #write(route, request) {
    const { answer } = await call(route, request);
    this.#wrote();
    return answer;
  }

  #reset() {
    this.#place.replaceChildren();
    byId("spawn").hidden = !this.allowed;
  }
}
