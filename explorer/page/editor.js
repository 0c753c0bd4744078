// The console's text area: colours, history and keys.

import { Completion } from "./completion.js";
import { byId, el } from "./dom.js";
import { keywords, tokens } from "./sql.js";

const historyKey = "ecsql.history";

// A browser may forbid storage, and then the history lasts only as long as the page.
function storedHistory() {
  try {
    return JSON.parse(localStorage.getItem(historyKey)).filter((entry) => typeof entry === "string");
  } catch {
    return [];
  }
}

function storeHistory(history) {
  try {
    localStorage.setItem(historyKey, JSON.stringify(history));
  } catch {
    // See storedHistory.
  }
}

export class Editor {
  #input = byId("sql");
  #completion = new Completion(this.#input);
  #history = storedHistory();
  #recalled = 0; // how far back in the history the text is from
  #draft = "";

  constructor(submit) {
    this.#input.addEventListener("input", () => this.#paint());
    this.#input.addEventListener("keydown", (event) => {
      if (event.isComposing) return;
      if (this.#completion.handle(event) || this.#recall(event.key)) {
        event.preventDefault();
      } else if (event.key === "Enter" && !event.shiftKey) {
        event.preventDefault();
        submit();
      }
    });
    this.#paint();
  }

  declare(world) {
    this.#completion.declare(world);
    this.#paint();
  }

  get text() {
    return this.#input.value;
  }

  set text(text) {
    this.#input.value = text;
    this.#paint();
  }

  remember() {
    this.#history = [...this.#history.filter((entry) => entry !== this.text), this.text].slice(-100);
    this.#recalled = 1;
    this.#draft = "";
    storeHistory(this.#history);
  }

  /** The arrows walk the history from the first and the last line of the text. */
  #recall(key) {
    const { selectionStart, selectionEnd } = this.#input;
    const back = key === "ArrowUp" && !this.text.slice(0, selectionStart).includes("\n");
    const forth = key === "ArrowDown" && !this.text.slice(selectionEnd).includes("\n");
    if (!back && !forth) return false;
    if (this.#recalled === 0 || this.text !== this.#history.at(-this.#recalled)) [this.#draft, this.#recalled] = [this.text, 0];
    const next = this.#recalled + (back ? 1 : -1);
    if (next < 0 || next > this.#history.length) return false;
    this.#recalled = next;
    this.text = next ? this.#history.at(-next) : this.#draft;
    return true;
  }

  #paint() {
    const classOf = ({ kind, text }) => {
      if (kind !== "word") return kind;
      if (this.#completion.isTable(text)) return "table";
      return keywords.has(text.toLowerCase()) ? "keyword" : kind;
    };
    byId("painted").replaceChildren(...tokens(this.text).map((t) => el(`span.${classOf(t)}`, {}, t.text)), "\n");
  }
}
