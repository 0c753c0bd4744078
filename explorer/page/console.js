// The SQL console: runs a query, lights its result up on the map, and can run it again as the world changes.

import { call, Refusal } from "./api.js";
import { byId, onToggle, press, pressed, setText } from "./dom.js";
import { Editor } from "./editor.js";
import { count, duration, plural } from "./format.js";
import { onTravel, past, read } from "./moment.js";
import { Results } from "./results.js";
import { identifier } from "./sql.js";

const restFactor = 20;
const slow = 300; // milliseconds after which a query can be cancelled

export class Console {
  #editor = new Editor(() => this.#run(this.#editor.text));
  #results = new Results();
  #map;
  #wrote;
  #running = null; // { id, cancelling, next } of the query under way
  #last = null; // { sql, at } of the last query that only read, which Live and the timeline repeat
  #used = false;

  constructor(poller, map, wrote) {
    this.#map = map;
    this.#wrote = wrote;
    this.refresh = poller.every(500, () => this.#repeat());
    onToggle(byId("live"), this.refresh);
    onTravel(this.refresh);
    // A double click is one click.
    byId("run").addEventListener("click", ({ detail }) => detail > 1 || this.#run(this.#editor.text));
    byId("cancel").addEventListener("click", ({ detail }) => detail > 1 || this.#cancel());
    byId("unlight").addEventListener("click", () => {
      press(byId("live"), false);
      map.light(null);
    });
  }

  declare(world) {
    this.#editor.declare(world);
    if (!this.#used) this.#results.showExamples(examplesFor(world), (sql) => this.ask(sql));
  }

  /** Runs a query of the page's own, after any that is under way. It leaves a query that is being typed alone. */
  ask(sql) {
    if (this.#running) {
      this.#running.next = sql;
      return;
    }
    if (!this.#editor.drafting) this.#editor.text = sql;
    this.#run(sql);
  }

  async #run(sql) {
    if (!sql.trim() || this.#running) return;
    const running = { id: String(Math.random()), cancelling: false, next: "" };
    this.#running = running;
    this.#last = null;
    this.#used = true;
    this.#editor.remember(sql);
    const timer = setTimeout(() => this.#showBusy(true), slow);
    try {
      const { answer, at } = await read("query", { sql, id: running.id });
      this.#show(answer, { sql, at, late: running.cancelling });
      if (answer.wrote) this.#wrote();
      else if (!answer.cancelled) this.#last = { sql, at };
    } catch (error) {
      this.#fail(error, sql);
    }
    clearTimeout(timer);
    this.#running = null;
    this.#showBusy(false);
    this.#map.refresh();
    if (running.next) this.ask(running.next);
  }

  /** The query's own answer says what became of it. The wish is repeated, since it may overtake the query. */
  async #cancel() {
    const running = this.#running;
    if (!running || running.cancelling) return;
    running.cancelling = true;
    setText(byId("outcome"), "Cancelling…");
    while (this.#running === running) {
      await call("cancel", { id: running.id }).catch(() => {}); // The query meets the same fault, and reports it.
      await new Promise((resolve) => setTimeout(resolve, slow));
    }
  }

  #showBusy(busy) {
    byId("run").hidden = busy;
    byId("cancel").hidden = !busy;
    if (busy) setText(byId("outcome"), "Running…");
  }

  async #repeat() {
    const last = this.#last;
    if (!last || (last.at === past() && !pressed(byId("live")))) return 0;
    try {
      const { answer, rest, at } = await read("query", { sql: last.sql, again: true });
      const start = performance.now();
      if (last !== this.#last) return 0;
      last.at = at;
      this.#show(answer, { sql: last.sql, at, again: true });
      return rest + restFactor * (performance.now() - start);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (last !== this.#last) return 0;
      this.#last = null;
      this.#fail(error, last.sql);
      return 0;
    }
  }

  #show(result, { sql, at, again = false, late = false }) {
    if (result.columns?.length) this.#results.showTable(result, again);
    else this.#results.clear();
    this.#map.light(result.cancelled ? null : litBy(result));
    const parts = result.cancelled ? ["Cancelled; nothing was changed."] : outcomeOf(result, at, late);
    setText(byId("outcome"), [...parts, sql !== this.#editor.text && sql].filter(Boolean).join("  ·  "));
  }

  #fail(error, sql) {
    this.#results.showError(error, sql);
    this.#map.light(null);
    setText(byId("outcome"), error instanceof Refusal ? "" : "If the query writes, it is not known whether it did.");
  }
}

function outcomeOf({ columns, rows, limited, wrote, changed, tick, milliseconds }, at, late) {
  return [
    late && "Too late to cancel",
    wrote && `${plural(changed, "row")} changed`,
    columns.length > 0 && (limited ? `The first ${plural(rows.length, "row")}; the rest is over the limit` : plural(rows.length, "row")),
    `tick ${count(tick)}${at === null ? "" : ", in the past"}`,
    duration(milliseconds),
  ];
}

/** A result lights up the entities of its first column of handles, or else the places in its columns x and y. */
function litBy({ columns, rows }) {
  const column = columns.findIndex((_, i) => rows.some((row) => row[i].kind === "handle"));
  if (column >= 0) {
    const handles = rows.filter((row) => row[column].kind === "handle").map((row) => Number(row[column].text));
    return { handles: [...new Set(handles)], places: [] };
  }
  const [x, y] = [columns.indexOf("x"), columns.indexOf("y")];
  const places = x < 0 || y < 0 ? [] : rows.map((row) => ({ x: Number(row[x].text), y: Number(row[y].text) }));
  return places.length ? { handles: [], places: places.filter((p) => Number.isFinite(p.x) && Number.isFinite(p.y)) } : null;
}

function examplesFor({ components }) {
  const numbers = components.flatMap((c) => c.fields.filter((f) => f.colouring === "scale" && !f.axes && !f.list).map((f) => [c.name, f.name].map(identifier)));
  return [
    "SELECT template, count(*) FROM entity GROUP BY template",
    "SELECT handle, distance FROM nearest(0, 0, 25)",
    ...numbers.slice(0, 1).map(([table, column]) => `SELECT * FROM ${table} ORDER BY ${column} DESC LIMIT 25`),
  ];
}
