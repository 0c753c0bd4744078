// Reads a frame of the map, as frame.go writes it.

/** The colour code of an entity that lacks the field. */
export const noValue = 255;

/** The codes from this one up are those of the templates of entities that lack the field. */
export const firstLacking = 256;

export class Frame {
  #shuffled = null;

  constructor(buffer) {
    let offset = 4 + new DataView(buffer).getUint32(0, true);
    Object.assign(this, JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, offset - 4))));
    const take = (Type, length) => {
      const array = new Type(buffer, offset, length);
      offset += array.byteLength;
      return array;
    };
    this.marks = take(Float64Array, this.markCount * 2);
    this.handles = take(this.wideHandles ? Float64Array : Uint32Array, this.dots);
    this.weights = this.density ? take(Uint32Array, this.dots) : null;
    this.places = take(Uint16Array, this.dots * 2);
    this.lines = take(Uint16Array, this.lineCount * 4);
    this.codes = Uint16Array.from(take(Uint8Array, this.dots));
    if (!this.templates) return;
    const lacking = take(Uint8Array, buffer.byteLength - offset).values();
    this.codes.forEach((code, i) => {
      const template = code === noValue ? lacking.next().value : noValue;
      if (template !== noValue) this.codes[i] = firstLacking + template;
    });
  }

  /** Returns the name of a colour code, or undefined for a step of a scale. */
  labelOf(code) {
    if (code === noValue) return this.labels?.length === noValue ? "other" : "none";
    return code >= firstLacking ? this.templates[code - firstLacking] : this.labels?.[code];
  }

  /** The dots as a hash of their handles shuffles them, so that no colour is always on top and none flickers. */
  get shuffled() {
    this.#shuffled ??= Float64Array.from(this.handles, (handle, i) => (Math.imul(handle, 0x9e3779b1) >>> 0) * this.dots + i)
      .sort().map((key) => key % this.dots);
    return this.#shuffled;
  }

  /** Returns the canvas's rectangle for the frame's box. Its height is negative if y grows upwards. */
  rectangle(camera) {
    const [minX, minY, maxX, maxY] = this.box;
    const [x, y] = [camera.screenX(minX), camera.screenY(minY)];
    return { x, y, width: camera.screenX(maxX) - x, height: camera.screenY(maxY) - y };
  }

  /** Calls visit with the number and the pixel of each dot that is on the canvas, or within a margin of it. */
  each(camera, margin, visit, order = null) {
    const { x, y, width, height } = this.rectangle(camera);
    const [dx, dy] = [width / this.columns, height / this.rows];
    for (let n = 0; n < this.dots; n++) {
      const i = order ? order[n] : n;
      const px = x + (this.places[2 * i] + 0.5) * dx;
      const py = y + (this.places[2 * i + 1] + 0.5) * dy;
      if (px >= -margin && py >= -margin && px <= camera.width + margin && py <= camera.height + margin) visit(i, px, py);
    }
  }

  /** Returns the dot nearest to a pixel, if one is close. */
  pick(camera, { x, y }) {
    let [best, distance] = [null, 12 ** 2];
    this.each(camera, 0, (i, px, py) => {
      const d = (px - x) ** 2 + (py - y) ** 2;
      if (d < distance) [best, distance] = [{ i, x: px, y: py }, d];
    });
    return best;
  }

  /** Counts the entities on the canvas, in all and by colour code. */
  tally(camera) {
    const byCode = new Uint32Array(2 * firstLacking);
    this.each(camera, 0, (i) => {
      byCode[this.codes[i]] += this.weights?.[i] ?? 1;
    });
    return { byCode, total: byCode.reduce((a, b) => a + b) };
  }

  /** Returns where the nth of the entities that were asked for is, or null if it has no position. */
  mark(n) {
    const [x, y] = [this.marks[2 * n], this.marks[2 * n + 1]];
    return Number.isFinite(x) ? { x, y } : null;
  }
}
