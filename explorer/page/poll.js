// Keeps the page current. Tasks start together on the map's beat, so that few of the game's ticks meet any of them.

import { explain } from "./api.js";

const retryAfter = 1500;
const gather = 100; // how long a task waits for a beat that is due
const longestWait = 1000; // for one that is not, so that a slow map does not freeze the figures

export class Poller {
  #tasks = [];
  #timer;
  #report;

  /** report gets the message of a task that fails, and "" once none does. */
  constructor(report) {
    this.#report = report;
    document.addEventListener("visibilitychange", () => this.#schedule());
  }

  /**
   * Calls run at most once an interval, and not before the milliseconds that it last returned have passed. The first
   * task sets the beat. Calling the result asks for a run at once, for something that the user did.
   */
  every(interval, run) {
    const task = { interval, run, due: 0, busy: false, wanted: false, problem: "" };
    this.#tasks.push(task);
    this.#schedule();
    return () => {
      Object.assign(task, { due: 0, wanted: true });
      this.#schedule();
    };
  }

  #schedule() {
    clearTimeout(this.#timer);
    const [lead] = this.#tasks;
    const start = (task) => (task === lead || task.wanted ? task.due : Math.min(Math.max(task.due, lead.due), task.due + longestWait) + gather);
    const next = Math.min(...this.#tasks.filter((task) => !task.busy).map(start));
    if (next < Infinity && !document.hidden) this.#timer = setTimeout(() => this.#beat(), Math.ceil(next - performance.now()));
  }

  #beat() {
    const now = performance.now();
    for (const task of this.#tasks) {
      if (!task.busy && task.due <= now) this.#run(task);
    }
    this.#schedule();
  }

  async #run(task) {
    Object.assign(task, { busy: true, wanted: false });
    let rest = retryAfter;
    try {
      rest = Math.max(task.interval, (await task.run()) ?? 0);
      task.problem = "";
    } catch (error) {
      task.problem = explain(error);
    }
    Object.assign(task, { busy: false, due: performance.now() + (task.wanted ? 30 : rest) });
    this.#report(this.#tasks.find((t) => t.problem)?.problem ?? "");
    this.#schedule();
  }
}
