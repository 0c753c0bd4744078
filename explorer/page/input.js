// Where a value of a field is typed. It saves nothing itself.

import { el, onToggle, press, pressed, setText } from "./dom.js";

const mostChoices = 40;

/** Cuts the text of a vector into its numbers. */
export const axesOf = (text) => text.slice(1, -1).split(", ");

export class FieldInput {
  #declared;
  #boxes; // one, or one for each axis
  #touched = new Set();
  #escapes = null; // the button of a string

  constructor(declared, value) {
    this.#declared = declared;
    this.#boxes = (declared.axes ?? [declared.name]).map((name) => this.#box(name));
    const lines = declared.axes?.map((axis, i) => el("label.line", {}, el("span.axis", {}, axis), this.#boxes[i]));
    this.element = el("div.input", {}, lines ?? this.#boxes, declared.choices && this.#choices(), declared.text && this.#quoting(value),
      declared.list && el("p.note", {}, "JSON, or items with commas between them"));
    this.follow(value);
  }

  /** Returns what the handler needs to set the field, or null if nothing was typed. */
  get typed() {
    if (this.#touched.size === 0) return null;
    if (this.#declared.axes) return { axes: this.#boxes.map((box) => (this.#touched.has(box) ? box.value : null)) };
    return { text: this.#boxes[0].value, literal: this.#literal };
  }

  get #literal() {
    return Boolean(this.#escapes) && !pressed(this.#escapes);
  }

  focus(axis = 0) {
    this.#boxes[axis].focus();
    this.#boxes[axis].select();
  }

  /** Keeps what is not being edited up with the world. */
  follow({ text, kind }) {
    const texts = this.#declared.axes ? axesOf(text) : [this.#literal && kind === "quoted" ? "" : text];
    this.#boxes.forEach((box, i) => {
      if (!this.#touched.has(box) && box !== document.activeElement) box.value = texts[i];
    });
  }

  #box(name) {
    const box = el("input", { spellcheck: false, autocomplete: "off", ariaLabel: name });
    box.addEventListener("input", () => this.#touched.add(box));
    return box;
  }

  #put(text) {
    this.#boxes[0].value = text;
    this.#touched.add(this.#boxes[0]);
    this.focus();
  }

  #choices() {
    const { choices } = this.#declared;
    this.#boxes[0].addEventListener("keydown", (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!step) return;
      event.preventDefault();
      this.#put(choices.at((choices.indexOf(event.target.value) + step) % choices.length));
    });
    const list = el("div.choices");
    const offer = (typed) => {
      const fitting = choices.filter((choice) => choice.toLowerCase().includes(typed.toLowerCase()));
      list.replaceChildren(...fitting.slice(0, mostChoices).map((choice) => helper(choice, () => this.#put(choice))));
    };
    this.#boxes[0].addEventListener("input", ({ target }) => offer(target.value));
    offer("");
    return list;
  }

  /** A string is saved as it is typed, unless it needs escapes to be shown, or the user asks for them. */
  #quoting({ kind, text }) {
    const hint = el("span.note");
    const explain = () => setText(hint, this.#literal ? "Saved as typed" : "In quotes, \\n is a new line and \\\\ a backslash");
    this.#escapes = helper("Escapes", null);
    press(this.#escapes, kind === "quoted" && text !== '""');
    onToggle(this.#escapes, (on) => {
      const [box] = this.#boxes;
      this.#put(on ? JSON.stringify(box.value) : unquoted(box.value));
      explain();
    });
    explain();
    return el("div.choices", {}, this.#escapes, hint);
  }
}

/** Makes a button that leaves the focus in the box. */
function helper(text, onclick) {
  return el("button", { type: "button", tabIndex: -1, onclick, onmousedown: (event) => event.preventDefault() }, text);
}

/** Takes off the quotes, and the escapes of quotes and backslashes. Any other escape stays in sight. */
function unquoted(text) {
  return /^".*"$/.test(text) ? text.slice(1, -1).replace(/\\(["\\])/g, "$1") : text;
}
