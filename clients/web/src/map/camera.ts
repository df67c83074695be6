// Which part of the world the map shows. As on a screen, y grows downwards.

const MIN_SCALE = 1e-12;
const MAX_SCALE = 1e6;
const FIT_SHARE = 0.88;
const SMALLEST_FIT = 100; // world units, when everything is in one place

export class Camera {
  x = 0;
  y = 0;
  /** Pixels for each unit of the world. */
  scale = 1;
  width = 0;
  height = 0;

  screenX(x: number): number {
    return (x - this.x) * this.scale + this.width / 2;
  }

  screenY(y: number): number {
    return (y - this.y) * this.scale + this.height / 2;
  }

  worldX(screenX: number): number {
    return (screenX - this.width / 2) / this.scale + this.x;
  }

  worldY(screenY: number): number {
    return (screenY - this.height / 2) / this.scale + this.y;
  }

  shows(x: number, y: number): boolean {
    const [across, down] = [this.screenX(x), this.screenY(y)];
    return across >= 0 && across <= this.width && down >= 0 && down <= this.height;
  }

  pan(pixelsX: number, pixelsY: number): void {
    this.x -= pixelsX / this.scale;
    this.y -= pixelsY / this.scale;
  }

  /** What is under that pixel stays there. */
  zoom(factor: number, screenX: number, screenY: number): void {
    const [x, y] = [this.worldX(screenX), this.worldY(screenY)];
    this.scale = Math.min(MAX_SCALE, Math.max(MIN_SCALE, this.scale * factor));
    this.pan(screenX - this.screenX(x), screenY - this.screenY(y));
  }

  /** Returns whether there was anything to fit. */
  fit(xs: Float64Array, ys: Float64Array): boolean {
    let [left, right, top, bottom] = [Infinity, -Infinity, Infinity, -Infinity];
    for (let i = 0; i < xs.length; i++) {
      if (Number.isFinite(xs[i] + ys[i])) {
        [left, right] = [Math.min(left, xs[i]), Math.max(right, xs[i])];
        [top, bottom] = [Math.min(top, ys[i]), Math.max(bottom, ys[i])];
      }
    }
    if (left > right) {
      return false;
    }
    const scale = Math.min(this.width / (right - left), this.height / (bottom - top));
    this.x = (left + right) / 2;
    this.y = (top + bottom) / 2;
    this.scale = Number.isFinite(scale) ? scale * FIT_SHARE : this.height / SMALLEST_FIT;
    this.zoom(1, this.width / 2, this.height / 2);
    return true;
  }
}
