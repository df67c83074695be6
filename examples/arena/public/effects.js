// Sparks, beams and shaking. The server knows nothing of them.
const SPARK_MS = 500;
const BEAM_MS = 220;
const SHAKE_MS = 250;
const MAX_EFFECTS = 600;

export class Effects {
  #sparks = [];
  #beams = [];
  #shakenMs = -Infinity;

  burst(at, color, count, reach) {
    for (let i = 0; i < count && this.#sparks.length < MAX_EFFECTS; i++) {
      const [angle, length] = [Math.random() * 2 * Math.PI, reach * (0.3 + Math.random())];
      const way = { x: Math.cos(angle) * length, y: Math.sin(angle) * length };
      this.#sparks.push({ at, way, color, bornMs: performance.now() });
    }
  }

  beam({ x, y, to_x, to_y }) {
    const to = { x: to_x, y: to_y };
    this.#beams = [
      ...this.#beams.slice(-MAX_EFFECTS),
      { from: { x, y }, to, bornMs: performance.now() },
    ];
    this.burst(to, "#bfefff", 5, 14);
  }

  shake() {
    this.#shakenMs = performance.now();
  }

  /** From 1, just after a wound, down to 0. */
  get pain() {
    return Math.max(0, 1 - (performance.now() - this.#shakenMs) / SHAKE_MS);
  }

  draw(pen) {
    const nowMs = performance.now();
    this.#beams = this.#beams.filter(({ bornMs }) => nowMs - bornMs < BEAM_MS);
    this.#sparks = this.#sparks.filter(({ bornMs }) => nowMs - bornMs < SPARK_MS);
    for (const { from, to, bornMs } of this.#beams) {
      pen.globalAlpha = 1 - (nowMs - bornMs) / BEAM_MS;
      pen.beginPath();
      pen.moveTo(from.x, from.y);
      pen.lineTo(to.x, to.y);
      Object.assign(pen, { strokeStyle: "#5fd0ff60", lineWidth: 6 }).stroke();
      Object.assign(pen, { strokeStyle: "#ffffff", lineWidth: 1.5 }).stroke();
    }
    for (const { at, way, color, bornMs } of this.#sparks) {
      const left = 1 - (nowMs - bornMs) / SPARK_MS;
      const gone = 1 - left ** 3;
      Object.assign(pen, { globalAlpha: left, fillStyle: color });
      pen.fillRect(at.x + way.x * gone - 1.5, at.y + way.y * gone - 1.5, 3, 3);
    }
    pen.globalAlpha = 1;
  }
}
