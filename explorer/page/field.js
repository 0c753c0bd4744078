// One field in the inspector: its value, kept current, and its editor.

import { el } from "./dom.js";
import { writingForm } from "./form.js";
import { count } from "./format.js";
import { axesOf, FieldInput } from "./input.js";
import { linkTo } from "./selection.js";

export class FieldRow {
  #declared;
  #save;
  #value;
  #shown = el("div.value");
  #editor = null; // { form, input }

  /** save stores what was typed, and is null where nothing may be written. */
  constructor(declared, save) {
    this.#declared = declared;
    this.#save = save;
    const title = [declared.type, declared.description].filter(Boolean).join(": ");
    this.element = el("div.field", {}, el("span", { title }, declared.name), this.#shown);
    this.element.dataset.field = declared.name;
    // A moving value may be replaced between the press and the release, and then there is no click.
    this.#shown.addEventListener("mousedown", (event) => {
      if (event.button !== 0 || event.target.closest("a") || !this.#editable) return;
      event.preventDefault();
      this.#edit(Number(event.target.closest("[data-axis]")?.dataset.axis ?? 0));
    });
    this.#shown.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.repeat || event.target !== this.#shown) return;
      event.preventDefault();
      this.#edit(0);
    });
  }

  get #editable() {
    return Boolean(this.#save) && this.#declared.editable && !this.#value.cut;
  }

  show(value) {
    if (JSON.stringify(value) === JSON.stringify(this.#value)) return;
    this.#value = value;
    const { kind, cut, template, original } = value;
    const remark = cut && !value.items ? `… ${cut} more bytes` : template;
    this.#shown.className = `value ${kind}${this.#editable ? " editable" : ""}`;
    this.#shown.replaceChildren(this.#contentOf(value), remark ? el("bdi.note", {}, remark) : "");
    this.#shown.title = original ? `Its template has ${original}` : "";
    if (this.#editable) this.#shown.tabIndex = 0;
    this.element.classList.toggle("differs", Boolean(original));
    this.#editor?.input.follow(value);
  }

  /** A vector has a line for each axis, so that the panel keeps its height as the digits change. */
  #contentOf({ text, kind, items, length }) {
    if (items) return listOf(items, length);
    if (kind === "handle") return linkTo(text);
    if (!this.#declared.axes) return text;
    return el("div", {}, axesOf(text).map((number, i) => {
      const line = el("div", {}, el("span.axis", {}, `${this.#declared.axes[i]} `), number);
      line.dataset.axis = i;
      return line;
    }));
  }

  #edit(axis) {
    if (!this.#editable || this.#editor) return;
    const input = new FieldInput(this.#declared, this.#value);
    const save = () => input.typed && this.#save(input.typed);
    const close = () => this.#close(form, true);
    const form = writingForm({ save, close }, input.element, el("p.note", {}, "Enter saves, Escape does not"));
    form.addEventListener("focusout", ({ relatedTarget }) => form.contains(relatedTarget) || this.#close(form, false));
    this.#editor = { form, input };
    this.#shown.hidden = true;
    this.element.append(form);
    input.focus(axis);
  }

  #close(form, refocus) {
    if (this.#editor?.form !== form) return;
    this.#editor = null;
    form.remove();
    this.#shown.hidden = false;
    if (refocus) this.#shown.focus();
  }
}

function listOf(items, length) {
  const lines = items.map(({ text, kind, cut }, i) => el("div", {}, el("span.axis", {}, `${i} `), el(`span.value.${kind}`, {}, text, cut && "…")));
  return el("div", {}, lines, length > items.length && el("div.axis", {}, `and ${count(length - items.length)} more`));
}
