// What the page remembers from one visit to the next. A browser may forbid storage, and then it remembers nothing.

/** Returns what was stored under a name, or else null. */
export function recall(name) {
  try {
    return JSON.parse(localStorage.getItem(`ecsql.${name}`));
  } catch {
    return null;
  }
}

export function remember(name, value) {
  try {
    localStorage.setItem(`ecsql.${name}`, JSON.stringify(value));
  } catch {
    // The page works without.
  }
}
