// Tab completion. The handler finds the choices, as it does for the shell.

import { call, explain } from "./api.js";
import { byId, el } from "./dom.js";

export class Completion {
  #input;
  #list = byId("completions");
  #offer = null; // { start, end, choices, at }
  #asked = null; // the text before the cursor, while the handler thinks
  #leaving = false;

  constructor(input) {
    this.#input = input;
    for (const type of ["input", "blur", "pointerdown"]) input.addEventListener(type, () => this.#close());
  }

  /** Reports whether it used the key. Tab leaves the editor only with Shift, or straight after Escape. */
  handle({ key, shiftKey }) {
    if (this.#offer) return this.#choose(key, shiftKey);
    const completes = key === "Tab" && !shiftKey && !this.#leaving;
    this.#leaving = key === "Escape";
    this.#close();
    if (completes) this.#open();
    return completes;
  }

  #choose(key, shiftKey) {
    const { choices, at } = this.#offer;
    const step = { ArrowDown: 1, ArrowUp: -1, Tab: shiftKey ? -1 : 1 }[key];
    if (step) this.#highlight((at + step + choices.length) % choices.length);
    else if (key === "Enter") this.#accept(choices[at]);
    else if (key !== "Shift") this.#close();
    return Boolean(step) || key === "Enter" || key === "Escape";
  }

  /** Typing may go on while the handler thinks. Then only a single choice is still of use. */
  async #open() {
    const { value, selectionEnd: end } = this.#input;
    const before = value.slice(0, end);
    if (this.#asked === before) return;
    this.#asked = before;
    const { word, choices, problem } = await choicesFor(before, value.slice(end));
    this.#asked = null;
    if (!this.#input.value.startsWith(before) || document.activeElement !== this.#input) return;
    if (choices.length !== 1 && this.#input.value !== value) return;
    if (choices.length === 0) return this.#show([el("li.note", {}, problem ?? "Nothing to complete")]);
    this.#offer = { start: end - word.length, end, choices, at: 0 };
    if (choices.length === 1) return this.#accept(choices[0]);
    const onpointerdown = (event) => {
      event.preventDefault();
      this.#accept(event.target.textContent);
    };
    this.#show(choices.map((choice) => el("li", { role: "option", onpointerdown }, choice)));
    this.#highlight(0);
  }

  #show(items) {
    this.#list.replaceChildren(...items);
    this.#list.hidden = false;
  }

  #highlight(at) {
    this.#offer.at = at;
    [...this.#list.children].forEach((item, i) => item.setAttribute("aria-selected", i === at));
    this.#list.children[at].scrollIntoView({ block: "nearest" });
  }

  #accept(choice) {
    const { start, end } = this.#offer;
    this.#input.setRangeText(choice, start, end, this.#input.selectionEnd === end ? "end" : "preserve");
    this.#input.dispatchEvent(new Event("input"));
  }

  #close() {
    this.#offer = null;
    this.#list.hidden = true;
  }
}

async function choicesFor(before, after) {
  try {
    const { answer } = await call("complete", { before, after });
    return { word: answer.word, choices: answer.choices ?? [] };
  } catch (error) {
    return { choices: [], problem: explain(error) };
  }
}
