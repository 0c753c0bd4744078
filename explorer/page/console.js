// The SQL console: runs a query, lights its result up on the map, and can run it again as the world changes.

import { call, Refusal } from "./api.js";
import { byId, onToggle, press, pressed, setText } from "./dom.js";
import { Editor } from "./editor.js";
import { count, duration, plural } from "./format.js";
import { Results } from "./results.js";
import { identifier } from "./sql.js";

const restFactor = 20;

export class Console {
  #editor = new Editor(() => this.#running || this.#run());
  #results = new Results();
  #map;
  #wrote;
  #running = null; // cancels the query under way
  #last = null; // the last query that only read, which Live repeats
  #used = false;

  constructor(poller, map, wrote) {
    this.#map = map;
    this.#wrote = wrote;
    onToggle(byId("live"), poller.every(500, () => this.#repeat()));
    byId("run").addEventListener("click", () => (this.#running ? this.#running.abort() : this.#run()));
    byId("unlight").addEventListener("click", () => {
      press(byId("live"), false);
      map.light(null);
    });
  }

  declare(world) {
    this.#editor.declare(world);
    if (!this.#used) this.#results.showExamples(examplesFor(world), (sql) => this.ask(sql));
  }

  ask(sql) {
    this.#editor.text = sql;
    this.#running?.abort();
    this.#run();
  }

  async #run() {
    const sql = this.#editor.text;
    if (!sql.trim()) return;
    const running = new AbortController();
    [this.#running, this.#last, this.#used] = [running, null, true];
    this.#editor.remember();
    const slow = setTimeout(() => {
      setText(byId("run"), "Cancel");
      setText(byId("outcome"), "Running…");
    }, 300);
    try {
      const { answer } = await call("query", { sql }, running.signal);
      this.#show(answer, false);
      if (answer.wrote) this.#wrote();
      else this.#last = { sql };
    } catch (error) {
      if (!running.signal.aborted) this.#fail(error, sql);
      else if (this.#running === running) setText(byId("outcome"), "Cancelled.");
    }
    clearTimeout(slow);
    if (this.#running !== running) return;
    this.#running = null;
    setText(byId("run"), "Run");
    this.#map.refresh();
  }

  async #repeat() {
    const last = this.#last;
    if (!last || !pressed(byId("live"))) return 0;
    try {
      const { answer, rest } = await call("query", { sql: last.sql, again: true });
      const start = performance.now();
      if (last === this.#last && pressed(byId("live"))) this.#show(answer, true);
      return rest + restFactor * (performance.now() - start);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (last !== this.#last) return 0;
      this.#last = null;
      this.#fail(error, last.sql);
      return 0;
    }
  }

  #show(result, again) {
    if (result.columns.length) this.#results.showTable(result, again);
    else this.#results.clear();
    this.#map.light(litBy(result));
    setText(byId("outcome"), outcomeOf(result));
  }

  #fail(error, sql) {
    this.#results.showError(error, sql);
    this.#map.light(null);
    setText(byId("outcome"), "");
  }
}

function outcomeOf({ columns, rows, limited, wrote, changed, tick, milliseconds }) {
  return [
    wrote && `${plural(changed, "row")} changed`,
    columns.length > 0 && (limited ? `The first ${plural(rows.length, "row")}; the rest is over the limit` : plural(rows.length, "row")),
    `tick ${count(tick)}`,
    duration(milliseconds),
  ].filter(Boolean).join("  ·  ");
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
  const numbers = components.flatMap((c) => c.fields.filter((f) => /^(int|float)/.test(f.type)).map((f) => [c.name, f.name].map(identifier)));
  return [
    "SELECT template, count(*) FROM entity GROUP BY template",
    "SELECT handle, distance FROM nearest(0, 0, 25)",
    ...numbers.slice(0, 1).map(([table, column]) => `SELECT * FROM ${table} ORDER BY ${column} DESC LIMIT 25`),
  ];
}
