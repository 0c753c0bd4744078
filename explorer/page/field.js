// One field in the inspector: its value, kept current, and its editor.

import { explain } from "./api.js";
import { el } from "./dom.js";
import { linkTo } from "./selection.js";

export class FieldRow {
  #declared;
  #save;
  #value;
  #shown = el("div.value");
  #editor = null;

  /** save stores the text of a new value, and is null where nothing may be written. */
  constructor(declared, save) {
    this.#declared = declared;
    this.#save = save;
    const title = [declared.type, declared.description].filter(Boolean).join(": ");
    this.element = el("div.field", {}, el("span", { title }, declared.name), this.#shown);
    this.element.dataset.field = declared.name;
    this.#shown.addEventListener("click", (event) => event.target.closest("a") || this.#edit());
    this.#shown.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.target !== this.#shown) return;
      event.preventDefault();
      this.#edit();
    });
  }

  get #editable() {
    return Boolean(this.#save) && this.#declared.type !== "go" && !this.#value.cut;
  }

  show(value) {
    if (JSON.stringify(value) === JSON.stringify(this.#value)) return;
    this.#value = value;
    const { text, kind, cut, template, original } = value;
    const remark = cut ? `… ${cut} more bytes` : template;
    this.#shown.className = `value ${kind}${this.#editable ? " editable" : ""}`;
    this.#shown.replaceChildren(this.#contentOf(text, kind), remark ? el("bdi.note", {}, remark) : "");
    this.#shown.title = original ? `Its template has ${original}` : "";
    if (this.#editable) this.#shown.tabIndex = 0;
    this.element.classList.toggle("differs", Boolean(original));
  }

  /** A vector has a line for each axis, so that the panel keeps its height as the digits change. */
  #contentOf(text, kind) {
    if (kind === "handle") return linkTo(text);
    if (!this.#declared.type.startsWith("vec")) return text;
    return el("div", {}, text.slice(1, -1).split(", ").map((number, i) => el("div", {}, el("span.axis", {}, `${"xyz"[i]} `), number)));
  }

  #edit() {
    if (!this.#editable || this.#editor) return;
    const choices = this.#declared.type === "bool" ? ["false", "true"] : this.#declared.values;
    const editor = choices
      ? el("select", {}, choices.map((value) => el("option", { value }, value)))
      : el("input", { spellcheck: false, autocomplete: "off" });
    Object.assign(editor, { value: this.#value.text, ariaLabel: this.#declared.name });
    editor.addEventListener("blur", () => this.#close(editor));
    if (choices) editor.addEventListener("change", () => this.#commit(editor));
    editor.addEventListener("keydown", (event) => {
      if (event.key === "Escape") this.#close(editor, true);
      else if (event.key === "Enter" && !choices && !event.isComposing) this.#commit(editor);
    });
    this.#editor = editor;
    this.#shown.hidden = true;
    this.element.append(editor);
    editor.focus();
    editor.select?.();
  }

  async #commit(editor) {
    try {
      await this.#save(editor.value);
      this.#close(editor, true);
    } catch (error) {
      this.element.querySelector(".error")?.remove();
      this.element.append(el("p.error", { role: "alert" }, explain(error)));
    }
  }

  #close(editor, refocus = false) {
    if (this.#editor !== editor) return;
    this.#editor = null;
    editor.remove();
    this.element.querySelector(".error")?.remove();
    this.#shown.hidden = false;
    if (refocus) this.#shown.focus();
  }
}
