// One tick of a body among a grid's solid cells, with the same bits as the server's. It follows
// server/game/bodies/slide.c operation by operation, and tests/vectors/slides.json holds the two
// together. So change no expression here without changing it there.

export interface Vector {
  x: number;
  y: number;
}

export interface Walls {
  readonly width: number;
  readonly height: number;
  /** The side of a cell. */
  readonly cell: number;
  /** It is asked only about cells inside the grid. */
  isSolid(x: number, y: number): boolean;
}

export interface Moving {
  position: Vector;
  velocity: Vector;
  /** The entity's Body, or as much of it as differs from the defaults. */
  body: { radius?: number; width?: number; height?: number; gravity?: number; ghost?: boolean };
}

export interface SlideOptions {
  /** As the game gave it to its bodies. */
  gravity?: Partial<Vector>;
  /** The type of the fields of each component: "f32" unless given. */
  position?: "f32" | "f64";
  velocity?: "f32" | "f64";
}

export interface Slid {
  position: Vector;
  velocity: Vector;
  blocked: boolean;
  grounded: boolean;
}

/** A box with rounded corners. */
interface Shape extends Vector {
  halfX: number;
  halfY: number;
  radius: number;
}

interface Gap {
  distance: number;
  normal: Vector;
}

interface Sweep {
  readonly direction: Vector;
  distance: number;
  hit?: { normal: Vector; rest: Vector };
}

const MAX_HITS = 4;
const MAX_PUSHES = 4;
const ESCAPE_CELLS = 16;
const LEAST_SLOPS = 4;
const SLOP_SHARE = 1 / (1 << 22);
const PARALLEL = 1e-9;
const GROUND_COSINE = 0.7;
const MAX_NUMBER = 1e30;

const dot = (a: Vector, b: Vector): number => a.x * b.x + a.y * b.y;
const sign = (value: number): number => (value < 0 ? -1 : 1);
const scaled = ({ x, y }: Vector, factor: number): Vector => ({ x: x * factor, y: y * factor });
const reachOf = ({ halfX, halfY, radius }: Shape): Vector => ({
  x: halfX + radius,
  y: halfY + radius,
});

function gapBetween(a: Shape, b: Shape): Gap {
  const [dx, dy] = [a.x - b.x, a.y - b.y];
  const outX = Math.abs(dx) - (a.halfX + b.halfX);
  const outY = Math.abs(dy) - (a.halfY + b.halfY);
  const radius = a.radius + b.radius;
  const squared = outX * outX + outY * outY;
  if (outX > 0 && outY > 0 && squared > 0) {
    const length = Math.sqrt(squared);
    const normal = { x: (sign(dx) * outX) / length, y: (sign(dy) * outY) / length };
    return { distance: length - radius, normal };
  }
  return outX > outY
    ? { distance: outX - radius, normal: { x: sign(dx), y: 0 } }
    : { distance: outY - radius, normal: { x: 0, y: sign(dy) } };
}

function cellAt(coordinate: number, cell: number, count: number): number {
  const index = coordinate / cell;
  return index < 0 ? -1 : index < count ? Math.trunc(index) : count;
}

function isSolid(walls: Walls, x: number, y: number): boolean {
  return x < 0 || y < 0 || x >= walls.width || y >= walls.height || walls.isSolid(x, y);
}

/** The solid cells that the shape's bounds cover as its center goes from `a` to `b`. */
function* cellsUnder(walls: Walls, shape: Shape, a: Vector, b: Vector): Generator<Shape> {
  const { cell, width, height } = walls;
  const reach = reachOf(shape);
  const maxX = cellAt(Math.max(a.x, b.x) + reach.x, cell, width);
  const maxY = cellAt(Math.max(a.y, b.y) + reach.y, cell, height);
  for (let y = cellAt(Math.min(a.y, b.y) - reach.y, cell, height); y <= maxY; y++) {
    for (let x = cellAt(Math.min(a.x, b.x) - reach.x, cell, width); x <= maxX; x++) {
      if (isSolid(walls, x, y)) {
        yield {
          x: (x + 0.5) * cell,
          y: (y + 0.5) * cell,
          halfX: cell / 2,
          halfY: cell / 2,
          radius: 0,
        };
      }
    }
  }
}

function enterCorner(from: Vector, direction: Vector, radius: number): Gap | undefined {
  const aside = from.x * direction.y - from.y * direction.x;
  const squared = radius * radius - aside * aside;
  if (!(squared > 0)) {
    return undefined;
  }
  const halfChord = Math.sqrt(squared);
  const x = (aside * direction.y - halfChord * direction.x) / radius;
  const y = (-aside * direction.x - halfChord * direction.y) / radius;
  return { distance: -dot(from, direction) - halfChord, normal: { x, y } };
}

/** Where a ray comes within `half` of 0 on one axis, and where it leaves. */
function clip(from: number, direction: number, half: number): [number, number] {
  if (direction === 0) {
    return [Math.abs(from) < half ? -Infinity : Infinity, Infinity];
  }
  return [
    (-sign(direction) * half - from) / direction,
    (sign(direction) * half - from) / direction,
  ];
}

function enterShape(from: Vector, direction: Vector, shape: Shape): Gap | undefined {
  const reach = reachOf(shape);
  const [enterX, leaveX] = clip(from.x, direction.x, reach.x);
  const [enterY, leaveY] = clip(from.y, direction.y, reach.y);
  const distance = Math.max(enterX, enterY, 0);
  if (!(distance < Math.min(leaveX, leaveY))) {
    return undefined;
  }
  const at = { x: from.x + direction.x * distance, y: from.y + direction.y * distance };
  if (shape.radius > 0 && Math.abs(at.x) > shape.halfX && Math.abs(at.y) > shape.halfY) {
    const corner = { x: from.x - sign(at.x) * shape.halfX, y: from.y - sign(at.y) * shape.halfY };
    return enterCorner(corner, direction, shape.radius);
  }
  return enterX > enterY
    ? { distance, normal: { x: -sign(direction.x), y: 0 } }
    : { distance, normal: { x: 0, y: -sign(direction.y) } };
}

function shrink(shape: Shape, slop: number): Shape {
  const reach = reachOf(shape);
  return shape.radius >= 2 * slop
    ? { ...shape, radius: shape.radius - slop }
    : { ...shape, halfX: reach.x - slop, halfY: reach.y - slop, radius: 0 };
}

function alongSurface(vector: Vector, normal: Vector): Vector {
  const into = dot(vector, normal);
  return into < 0 ? { x: vector.x - normal.x * into, y: vector.y - normal.y * into } : vector;
}

class Mover {
  blocked = false;
  grounded = false;
  readonly #slop: number;

  constructor(
    private readonly walls: Walls,
    public shape: Shape,
    public velocity: Vector,
  ) {
    this.#slop = Math.max(walls.width, walls.height) * walls.cell * SLOP_SHARE;
    const leastHalf = LEAST_SLOPS * this.#slop - shape.radius;
    shape.halfX = Math.max(shape.halfX, leastHalf);
    shape.halfY = Math.max(shape.halfY, leastHalf);
  }

  /** Returns false if it is left in a wall, since there is no room nearby. */
  leaveCells(): boolean {
    const { walls, shape } = this;
    if (this.#landing({ x: 0, y: 0 })?.normals.length === 0) {
      return true;
    }
    const [right, bottom] = [walls.width * walls.cell, walls.height * walls.cell];
    shape.x = Math.max(0, Math.min(shape.x, right));
    shape.y = Math.max(0, Math.min(shape.y, bottom));
    const pushed = { ...shape };
    for (let i = 0; i <= MAX_PUSHES; i++) {
      const gap = this.#deepestOverlap(pushed);
      if (!gap) {
        this.shape = pushed;
        return true;
      }
      pushed.x -= gap.normal.x * gap.distance;
      pushed.y -= gap.normal.y * gap.distance;
      if (!(pushed.x > 0 && pushed.x < right && pushed.y > 0 && pushed.y < bottom)) {
        break;
      }
    }
    return this.#escape();
  }

  slide(motion: Vector, up: Vector): void {
    const landing = motion.x === 0 && motion.y === 0 ? undefined : this.#landing(motion);
    if (!landing) {
      this.#slideBySweeps(motion, up);
      return;
    }
    Object.assign(this.shape, landing.rest);
    for (const normal of landing.normals) {
      this.#noteHit(normal, up);
    }
  }

  #noteHit(normal: Vector, up: Vector): void {
    this.velocity = alongSurface(this.velocity, normal);
    this.blocked = true;
    this.grounded ||= dot(normal, up) > GROUND_COSINE;
  }

  /**
   * A circle that fits in a cell, and moves less than its radius, is put at the end of its move and
   * pushed straight out of the cells around the nearest corner. Any other move gives undefined.
   */
  #landing(motion: Vector): { rest: Vector; normals: Vector[] } | undefined {
    const { walls, shape } = this;
    const { radius } = shape;
    const longest = radius - 2 * this.#slop;
    const isSmallCircle = shape.halfX + shape.halfY === 0 && 2 * radius <= walls.cell;
    const rest = { x: shape.x + motion.x, y: shape.y + motion.y };
    const x = Math.floor(rest.x / walls.cell + 0.5);
    const y = Math.floor(rest.y / walls.cell + 0.5);
    const corner = { x: x * walls.cell, y: y * walls.cell };
    const out = { x: rest.x - corner.x, y: rest.y - corner.y };
    const [ownX, otherX] = out.x < 0 ? [x - 1, x] : [x, x - 1];
    const [ownY, otherY] = out.y < 0 ? [y - 1, y] : [y, y - 1];
    if (
      !(isSmallCircle && dot(motion, motion) < longest * longest) ||
      !(x >= 1 && x < walls.width && y >= 1 && y < walls.height) ||
      isSolid(walls, ownX, ownY)
    ) {
      return undefined;
    }
    const squared = (radius - this.#slop) * (radius - this.#slop);
    const normals: Vector[] = [];
    if (isSolid(walls, otherX, ownY) && out.x * out.x < squared) {
      rest.x = corner.x + sign(out.x) * radius;
      normals.push({ x: sign(out.x), y: 0 });
    }
    if (isSolid(walls, ownX, otherY) && out.y * out.y < squared) {
      rest.y = corner.y + sign(out.y) * radius;
      normals.push({ x: 0, y: sign(out.y) });
    }
    if (normals.length > 0 || !isSolid(walls, otherX, otherY) || !(dot(out, out) < squared)) {
      return { rest, normals };
    }
    const length = Math.sqrt(dot(out, out));
    const normal = { x: out.x / length, y: out.y / length };
    return {
      rest: { x: corner.x + normal.x * radius, y: corner.y + normal.y * radius },
      normals: [normal],
    };
  }

  #slideBySweeps(motion: Vector, up: Vector): void {
    let lastNormal = { x: 0, y: 0 };
    for (let hits = 0; hits < MAX_HITS; hits++) {
      const length = Math.sqrt(dot(motion, motion));
      if (!(length > 0)) {
        return;
      }
      const { direction, distance, hit } = this.#sweep(motion, length);
      if (!hit) {
        this.shape.x += motion.x;
        this.shape.y += motion.y;
        return;
      }
      const { x, y } = this.shape;
      const rested = { ...this.shape, ...hit.rest };
      this.shape = this.#deepestOverlap(rested)
        ? { ...rested, x: x + direction.x * distance, y: y + direction.y * distance }
        : rested;
      this.#noteHit(hit.normal, up);
      motion = alongSurface(scaled(direction, length - distance), hit.normal);
      if (dot(motion, lastNormal) < 0) {
        return;
      }
      lastNormal = hit.normal;
    }
  }

  #sweep(motion: Vector, length: number): Sweep {
    const { walls, shape } = this;
    const direction = { x: motion.x / length, y: motion.y / length };
    const sweep: Sweep = { direction, distance: length };
    const reach = reachOf(shape);
    const piece = 2 * walls.cell + reach.x + reach.y;
    let from: Vector = shape;
    for (let i = 0; i < walls.width + walls.height && i * piece < sweep.distance; i++) {
      const end = Math.min((i + 1) * piece, sweep.distance);
      const to = { x: shape.x + direction.x * end, y: shape.y + direction.y * end };
      for (const wall of cellsUnder(walls, shape, from, to)) {
        this.#sweepAgainst(sweep, wall);
      }
      from = to;
    }
    return sweep;
  }

  #sweepAgainst(sweep: Sweep, wall: Shape): void {
    const { x, y, halfX, halfY, radius } = this.shape;
    const { direction } = sweep;
    const sum = { ...wall, halfX: halfX + wall.halfX, halfY: halfY + wall.halfY, radius };
    const core = shrink(sum, this.#slop);
    const gap = gapBetween({ x, y, halfX: 0, halfY: 0, radius: 0 }, core);
    const approach = -dot(direction, gap.normal);
    if (gap.distance <= 0) {
      if (approach > PARALLEL && sweep.distance > 0) {
        sweep.distance = 0;
        sweep.hit = { normal: gap.normal, rest: { x, y } };
      }
      return;
    }
    if (approach * sweep.distance < gap.distance) {
      return;
    }
    const entry = enterShape({ x: x - wall.x, y: y - wall.y }, direction, core);
    if (!entry || entry.distance >= sweep.distance) {
      return;
    }
    const { normal } = entry;
    const reach = reachOf(sum);
    sweep.distance = Math.max(entry.distance, 0);
    const restOn = (axis: "x" | "y", other: "x" | "y"): number =>
      normal[other] === 0
        ? wall[axis] + sign(normal[axis]) * reach[axis]
        : this.shape[axis] + direction[axis] * sweep.distance + normal[axis] * this.#slop;
    sweep.hit = { normal, rest: { x: restOn("x", "y"), y: restOn("y", "x") } };
  }

  #deepestOverlap(shape: Shape): Gap | undefined {
    let deepest: Gap | undefined;
    for (const wall of cellsUnder(this.walls, shape, shape, shape)) {
      const gap = gapBetween(shape, wall);
      deepest = gap.distance < (deepest?.distance ?? -this.#slop) ? gap : deepest;
    }
    return deepest;
  }

  #escape(): boolean {
    const { walls, shape: start } = this;
    const homeX = cellAt(start.x, walls.cell, walls.width);
    const homeY = cellAt(start.y, walls.cell, walls.height);
    let nearest = Infinity;
    for (let y = homeY - ESCAPE_CELLS; y <= homeY + ESCAPE_CELLS; y++) {
      for (let x = homeX - ESCAPE_CELLS; x <= homeX + ESCAPE_CELLS; x++) {
        const tried = { ...start, x: (x + 0.5) * walls.cell, y: (y + 0.5) * walls.cell };
        const way = { x: tried.x - start.x, y: tried.y - start.y };
        if (!isSolid(walls, x, y) && dot(way, way) < nearest && !this.#deepestOverlap(tried)) {
          nearest = dot(way, way);
          this.shape = tried;
        }
      }
    }
    return nearest < Infinity;
  }
}

function stored({ x, y }: Vector, type?: "f32" | "f64"): Vector {
  return type === "f64" ? { x, y } : { x: Math.fround(x), y: Math.fround(y) };
}

/**
 * Does to one body what the server's system "bodies" does in a tick of `dt` seconds, as long as it
 * meets no other body. It changes none of its arguments.
 */
export function slide(walls: Walls, moving: Moving, dt: number, options: SlideOptions = {}): Slid {
  const { body } = moving;
  const position = stored(moving.position, options.position);
  const velocity = stored(moving.velocity, options.velocity);
  const half = scaled(stored({ x: body.width ?? 0, y: body.height ?? 0 }), 0.5);
  const shape = {
    ...position,
    halfX: half.x,
    halfY: half.y,
    radius: Math.fround(body.radius ?? 0),
  };
  const numbers = [position.x, position.y, velocity.x, velocity.y, dt];
  if (
    ![...numbers.map(Math.abs), half.x, half.y, shape.radius].every(
      (n) => n >= 0 && n <= MAX_NUMBER,
    )
  ) {
    throw new RangeError("a body's numbers must be from -1e30 to 1e30, and its sizes at least 0");
  }
  const mover = new Mover(walls, shape, velocity);
  if (!body.ghost && !mover.leaveCells()) {
    return { position: stored(shape, options.position), velocity, blocked: true, grounded: false };
  }
  const seconds = Math.fround(dt);
  const gravity = { x: options.gravity?.x ?? 0, y: options.gravity?.y ?? 0 };
  const fall = scaled(scaled(gravity, Math.fround(body.gravity ?? 1)), seconds);
  mover.velocity = { x: velocity.x + fall.x, y: velocity.y + fall.y };
  const motion = scaled(mover.velocity, seconds);
  const strength = Math.sqrt(dot(gravity, gravity)) || 1;
  if (body.ghost) {
    Object.assign(mover.shape, { x: position.x + motion.x, y: position.y + motion.y });
  } else {
    mover.slide(motion, { x: -gravity.x / strength, y: -gravity.y / strength });
  }
  return {
    position: stored(mover.shape, options.position),
    velocity: stored(mover.velocity, options.velocity),
    blocked: mover.blocked,
    grounded: mover.grounded,
  };
}

/**
 * Where to draw a body. Smoothing cuts corners and carries corrections along, so it can put one a
 * little way into a wall, and this pushes it out again.
 */
export function keepOut(walls: Walls, position: Vector, body: Moving["body"]): Vector {
  const still = { position, velocity: { x: 0, y: 0 }, body };
  return slide(walls, still, 0, { position: "f64" }).position;
}
