// Very many entities, written straight into pixels. It needs no GPU, and no call for each.
import type { Camera } from "./camera.js";
import type { Scene } from "./scene.js";

const PIXELS_PER_LARGE_DOT = 40; // more crowded than this, a dot is one pixel and not four

function toPixel(color: string): number {
  const bytes = Uint8Array.from([1, 3, 5], (at) => parseInt(color.slice(at, at + 2), 16));
  return new Uint32Array(Uint8Array.of(...bytes, 255).buffer)[0];
}

export class Dots {
  #image = new ImageData(1, 1);
  #drawnCount = Infinity;

  constructor(private readonly canvas: HTMLCanvasElement) {}

  draw({ xs, ys, styles, colors }: Scene, camera: Camera): void {
    const { width, height, scale } = camera;
    if (this.#image.width !== width || this.#image.height !== height) {
      this.#image = new ImageData(width, height);
      Object.assign(this.canvas, { width, height });
    }
    const pixels = new Uint32Array(this.#image.data.buffer).fill(0);
    const palette = Uint32Array.from(colors, toPixel);
    const isLarge = this.#drawnCount * PIXELS_PER_LARGE_DOT < width * height;
    const [left, top] = [camera.screenX(0), camera.screenY(0)];
    let count = 0;
    for (let i = 0; i < xs.length; i++) {
      const x = xs[i] * scale + left;
      const y = ys[i] * scale + top;
      if (x >= 0 && y >= 0 && x < width - 1 && y < height - 1) {
        const at = (y | 0) * width + (x | 0);
        const color = styles[i] === 0 && pixels[at] !== 0 ? pixels[at] : palette[styles[i]];
        pixels[at] = color;
        if (isLarge) {
          pixels[at + 1] = pixels[at + width] = pixels[at + width + 1] = color;
        }
        count++;
      }
    }
    this.#drawnCount = count;
    this.canvas.getContext("2d")?.putImageData(this.#image, 0, 0);
  }
}
