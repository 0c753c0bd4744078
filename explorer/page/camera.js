// Maps between the world and the canvas.

const reach = 1e300; // far enough from the largest float that the view's edges can be subtracted

const clamp = (x, low, high) => Math.min(Math.max(x, low), high);

export class Camera {
  x = 0;
  y = 0;
  unit = 1; // the world's length of one pixel
  up = 1; // -1 if y grows downwards
  width = 1;
  height = 1;

  screenX(x) {
    return this.width / 2 + (x - this.x) / this.unit;
  }

  screenY(y) {
    return this.height / 2 - (this.up * (y - this.y)) / this.unit;
  }

  worldX(px) {
    return this.x + (px - this.width / 2) * this.unit;
  }

  worldY(py) {
    return this.y - this.up * (py - this.height / 2) * this.unit;
  }

  /** Returns [minX, minY, maxX, maxY] of the view with a margin of so many pixels. */
  box(margin = 0) {
    const dx = (this.width / 2 + margin) * this.unit;
    const dy = (this.height / 2 + margin) * this.unit;
    return [this.x - dx, this.y - dy, this.x + dx, this.y + dy];
  }

  shows(x, y) {
    const [minX, minY, maxX, maxY] = this.box();
    return x >= minX && x <= maxX && y >= minY && y <= maxY;
  }

  /** A pixel stays wider than the gap between two floats. */
  look(x, y, unit = this.unit) {
    this.x = clamp(x, -reach, reach);
    this.y = clamp(y, -reach, reach);
    this.unit = clamp(unit, Math.max(Math.abs(this.x), Math.abs(this.y), 1 / reach) * 1e-14, reach / 100);
  }

  pan(dx, dy) {
    this.look(this.x - dx * this.unit, this.y + this.up * dy * this.unit);
  }

  /** Magnifies about a pixel, which keeps its place in the world. */
  zoom(factor, px = this.width / 2, py = this.height / 2) {
    const [x, y] = [this.worldX(px), this.worldY(py)];
    this.look(this.x, this.y, this.unit / factor);
    this.pan(px - this.screenX(x), py - this.screenY(y));
  }

  fit(box) {
    const [minX, minY, maxX, maxY] = box.map((edge) => clamp(edge, -reach, reach));
    const unit = 1.2 * Math.max((maxX - minX) / this.width, (maxY - minY) / this.height);
    this.look((minX + maxX) / 2, (minY + maxY) / 2, unit || Math.min(this.unit, 0.1));
  }
}
