// Shows what a query returned: a table that grows as it is scrolled, or an error at its place.

import { explain } from "./api.js";
import { byId, el } from "./dom.js";
import { linkTo, onSelect, selected } from "./selection.js";
import { tokens } from "./sql.js";

const cellsAtOnce = 600;
const reach = 40; // characters on either side of an error

export class Results {
  #panel = byId("results");
  #result = null;
  #body = null;

  constructor() {
    this.#panel.addEventListener("scroll", () => {
      const { scrollTop, clientHeight, scrollHeight } = this.#panel;
      if (this.#result && scrollTop + 2 * clientHeight > scrollHeight) this.#extend();
    });
    onSelect(() => this.#markSelected());
  }

  /** With keepPlace, the result replaces an earlier one of the same query and the table is not scrolled. */
  showTable(result, keepPlace) {
    const shown = keepPlace && this.#result ? this.#body.rows.length : 0;
    const { scrollTop, scrollLeft } = this.#panel;
    const numeric = (i) => result.rows.slice(0, 50).some((row) => row[i].kind === "number");
    const heads = result.columns.map((name, i) => el(numeric(i) ? "th.number" : "th", {}, name));
    this.#show(el("table", {}, el("thead", {}, el("tr", {}, heads, el("th"))), (this.#body = el("tbody"))));
    this.#result = result;
    this.#extend(shown);
    this.#panel.scrollTo(keepPlace ? scrollLeft : 0, keepPlace ? scrollTop : 0);
  }

  showError(error, sql) {
    this.#show(el("p.error", { role: "alert" }, explain(error)), error.line ? excerpt(sql, error) : "");
    this.#panel.scrollTo(0, 0);
  }

  showExamples(examples, ask) {
    this.#show(el("div.examples", {}, examples.map((sql) => el("button.plain", { onclick: () => ask(sql) }, sql))));
  }

  clear() {
    this.#show();
  }

  #show(...elements) {
    this.#result = null;
    this.#panel.replaceChildren(...elements);
  }

  #extend(atLeast = 0) {
    const { rows, columns } = this.#result;
    const from = this.#body.rows.length;
    const batch = Math.max(Math.ceil(cellsAtOnce / columns.length), 60, atLeast);
    this.#body.append(...rows.slice(from, from + batch).map((row) => el("tr", {}, row.map(cellOf), el("td"))));
    this.#markSelected();
  }

  #markSelected() {
    for (const row of this.#body?.rows ?? []) row.classList.toggle("selected", row.querySelector("a")?.hash === `#${selected()}`);
  }
}

function cellOf({ text, kind, cut }) {
  return el(`td.value.${kind}`, {}, kind === "handle" ? linkTo(text, text) : text, cut && el("span.note", {}, `… ${cut} more bytes`));
}

/** Shows the text around an error's place, and marks the word there. */
function excerpt(sql, { line, column }) {
  const characters = [...(sql.split("\n")[line - 1] ?? "")];
  const before = characters.slice(0, column - 1);
  const word = tokens(characters.slice(column - 1, column - 1 + reach).join(""))[0]?.text ?? "";
  const after = characters.slice(column - 1 + [...word].length);
  return el("pre.error", {},
    el("span.note", {}, `${line}:${column}  `),
    before.length > reach && "…", before.slice(-reach).join(""),
    el("mark", {}, word || " "),
    after.slice(0, reach).join(""), after.length > reach && "…");
}
