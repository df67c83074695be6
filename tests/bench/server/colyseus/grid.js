// Finds the bodies within a radius of a point. Cells are one radius wide.
export class Grid {
  constructor(size, radius) {
    this.radius = radius;
    this.side = Math.floor(size / radius) + 1;
    this.cells = Array.from({ length: this.side * this.side }, () => []);
  }

  line(coordinate) {
    return Math.max(0, Math.min(this.side - 1, Math.floor(coordinate / this.radius)));
  }

  rebuild(bodies) {
    for (const cell of this.cells) {
      cell.length = 0;
    }
    for (const body of bodies) {
      this.cells[this.line(body.y) * this.side + this.line(body.x)].push(body);
    }
  }

  reaches(center, body) {
    return (body.x - center.x) ** 2 + (body.y - center.y) ** 2 <= this.radius ** 2;
  }

  forEachNear(center, visit) {
    const left = this.line(center.x - this.radius);
    const right = this.line(center.x + this.radius);
    const bottom = this.line(center.y + this.radius);
    for (let row = this.line(center.y - this.radius); row <= bottom; row++) {
      for (let column = left; column <= right; column++) {
        for (const body of this.cells[row * this.side + column]) {
          if (this.reaches(center, body)) {
            visit(body);
          }
        }
      }
    }
  }
}
