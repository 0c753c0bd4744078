// The console's text area: colours, history and keys.

import { Completion } from "./completion.js";
import { byId, el } from "./dom.js";
import { recall, remember } from "./memory.js";
import { keywords, tokens } from "./sql.js";

const longestColoured = 20000; // characters; a span for each token of a pasted script would be too many

export class Editor {
  #input = byId("sql");
  #completion = new Completion(this.#input);
  #tables = new Set();
  #history = [recall("history")].flat().filter((entry) => typeof entry === "string");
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
        if (!event.repeat) submit();
      }
    });
    this.#paint();
  }

  declare({ components }) {
    this.#tables = new Set(["entity", "near", "nearest", ...components.map((c) => c.name)]);
    this.#paint();
  }

  get text() {
    return this.#input.value;
  }

  set text(text) {
    this.#input.value = text;
    this.#paint();
  }

  /** Whether the text has not been run, so that nothing else would bring it back. */
  get drafting() {
    return this.text.trim() !== "" && !this.#history.includes(this.text);
  }

  /** Adds a query to the history. */
  remember(sql) {
    this.#history = [...this.#history.filter((entry) => entry !== sql), sql].slice(-100);
    this.#recalled = sql === this.text ? 1 : 0;
    this.#draft = "";
    remember("history", this.#history);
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
      if (this.#tables.has(text)) return "table";
      return keywords.has(text.toLowerCase()) ? "keyword" : kind;
    };
    const parts = this.text.length > longestColoured ? [this.text] : tokens(this.text).map((t) => el(`span.${classOf(t)}`, {}, t.text));
    byId("painted").replaceChildren(...parts, "\n");
  }
}
