// Works out the rate of a game that is only seen through its file, from when its tick was found to have changed.

const shortestSpan = 2000;
const tolerance = 0.04;

export class RateMeter {
  #last = null; // { time, tick }
  #changes = []; // { time, tick, doubt }: it happened at most so many milliseconds before

  /** Returns ticks a second, or 0 while that is not known well enough. */
  measure(tick, time) {
    const last = this.#last ?? { time, tick };
    this.#last = { time, tick };
    if (tick < last.tick) this.#changes = [];
    if (tick > last.tick) this.#changes = [...this.#changes.slice(-200), { time, tick, doubt: time - last.time }];
    const newest = this.#changes.at(-1);
    const periodFrom = (change) => (newest.time - change.time) / (newest.tick - change.tick);
    const start = this.#changes.findLast((change) => {
      const span = newest.time - change.time;
      return span >= shortestSpan && Math.min(Math.max(change.doubt, newest.doubt), periodFrom(change)) <= tolerance * span;
    });
    if (!start) return 0;
    if (time - newest.time < shortestSpan + 2 * periodFrom(start)) return 1000 / periodFrom(start);
    this.#changes = []; // The game has stopped.
    return 0;
  }
}
