// The inspector's other tab: what happened to the selected entity, newest first, and what caused it.

import { byId, el, press, pressed } from "./dom.js";
import { count } from "./format.js";
import { onTravel, read, travel } from "./moment.js";
import { linkTo, onSelect, selected } from "./selection.js";

export class History {
  #panel = byId("history");
  #only = byId("history-of");
  #shown = "";

  constructor(poller) {
    this.refresh = poller.every(700, () => this.#fetch());
    onSelect(this.refresh);
    onTravel(this.refresh);
    this.#only.addEventListener("change", this.refresh);
    byId("show-entity").addEventListener("click", () => this.#open(false));
    byId("show-history").addEventListener("click", () => this.#open(true));
  }

  declare({ components }) {
    const chosen = components.find((c) => c.name === this.#only.value)?.name ?? "";
    this.#only.replaceChildren(el("option", { value: "" }, "all components"), ...components.map(({ name }) => el("option", { value: name }, name)));
    this.#only.value = chosen;
  }

  #open(open) {
    press(byId("show-history"), open);
    press(byId("show-entity"), !open);
    this.#panel.hidden = !open;
    this.#only.hidden = !open;
    byId("entity").hidden = open;
    this.refresh();
  }

  async #fetch() {
    if (!pressed(byId("show-history"))) return 0;
    const handle = selected();
    const { answer, rest, at } = handle ? await read("history", { handle, component: this.#only.value }) : {};
    const state = JSON.stringify([handle, answer, at]);
    if (handle !== selected() || state === this.#shown) return rest;
    this.#shown = state;
    this.#panel.replaceChildren(...(handle ? listOf(handle, answer, at) : [el("p.empty", {}, "Select an entity to see its history.")]));
    return rest;
  }
}

function listOf(handle, { kept, changes, more }, at) {
  if (!kept) return [el("p.empty", {}, "This world keeps no past. Options.KeepTicks keeps it in memory, and --history in the file.")];
  return [
    el("div.identity", {}, el("div.line", {}, "History of", el("span.handle", {}, `#${handle}`))),
    ...changes.map((change) => lineOf(change, at)),
    el("p.empty", {}, more ? "Go back on the timeline for earlier changes." : `${changes.length ? "No earlier" : "No"} change is kept.`),
  ];
}

function lineOf({ tick, since, count: times, time, what, before, after, cause, actor, undone }, at) {
  const ticks = since === tick ? `tick ${count(tick)}` : `ticks ${count(since)}–${count(tick)}`;
  // The list may be replaced between the press and the release, and then there is no click.
  const go = () => travel(tick);
  const when = undone ? `${ticks}, undone by a rewind` : el("button.plain", { title: new Date(time).toLocaleString(), onmousedown: go, onclick: go }, ticks);
  const later = !undone && at !== null && since > at;
  return el(later || undone ? "div.change.dim" : "div.change", { title: later ? "After the tick on show" : "" },
    el("div.line", {}, el("bdi.name", {}, what), el("span.values", {}, valueOf(before), before && after && " → ", valueOf(after))),
    el("div.line.note", {}, when, times > 1 && el("span", {}, `${count(times)} times`), el("bdi.cause", {}, cause, actor && " for ", actor && linkTo(actor))));
}

function valueOf(value) {
  return value && el(`span.value.${value.kind}`, {}, value.kind === "handle" ? linkTo(value.text) : value.text, value.cut && "…");
}
