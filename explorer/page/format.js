// Prints measurements. The values of a world arrive as text, and never pass through here.

const grouped = new Intl.NumberFormat("en");

export const count = (n) => grouped.format(n);

export const plural = (n, one, many = `${one}s`) => `${count(n)} ${n === 1 ? one : many}`;

export const rounded = (x, digits = 3) => String(Number(x.toPrecision(digits)));

export const megabytes = (bytes) => `${rounded(bytes / 2 ** 20)} MiB`;

export function duration(ms) {
  if (ms >= 999.5) return `${rounded(ms / 1000)} s`;
  return ms >= 0.9995 ? `${rounded(ms)} ms` : `${Math.round(ms * 1000)} µs`;
}

/** Prints a coordinate with just the digits that tell it from one a step away. */
export function coordinate(x, step) {
  if (Math.abs(x) < step / 2) return "0";
  const digits = Math.floor(Math.log10(Math.abs(x))) - Math.floor(Math.log10(step)) + 1;
  return rounded(x, Math.min(Math.max(digits, 1), 17));
}

/** Prints the ends of a scale to about a thousandth of its length. */
export function ends([low, high]) {
  const size = Math.max(Math.abs(low), Math.abs(high));
  const digits = 4 + Math.max(Math.floor(Math.log10(size / (high - low))) || 0, 0);
  return [low, high].map((end) => rounded(end, Math.min(digits, 17)));
}

/** Returns the least of 1, 2 or 5 times a power of ten that is at least x. */
export function roundStep(x) {
  const power = 10 ** Math.floor(Math.log10(x));
  return power * ([1, 2, 5].find((m) => m * power >= x) ?? 10);
}
