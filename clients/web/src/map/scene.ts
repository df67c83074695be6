// The entities that have a place, as columns. Nothing here makes an object for each of them.
import type { Entity } from "@orrery/client";

import { ByField } from "../coloring.js";
import type { Context } from "../context.js";
import type { Point } from "../kinds.js";
import { FADED } from "../palette.js";
import { WORLD_ENTITY } from "../query.js";
import type { Camera } from "./camera.js";
import { MAX_NODES, Network, pairsOf } from "./network.js";

const RESTYLED_PER_FRAME = 3000;
const RESTYLED_WHEN_IDLE = 50_000;
const PICK_PIXELS = 12;

/** The style of an entity that is not drawn. */
export const HIDDEN = 255;

export class Scene {
  entities: readonly Entity[] = [];
  xs: Float64Array = new Float64Array();
  ys: Float64Array = new Float64Array();
  /** For each entity, its index in `colors`. A lower one is drawn in front. */
  styles = new Uint8Array();
  /** The last is for those that the query leaves out. */
  colors: readonly string[] = [];
  /** For each relation that is drawn, the ends of its lines. */
  lines = new Map<string, Entity[]>();
  /** Undefined unless the places come from the relations. */
  network: Network | undefined;
  #styledFor: unknown[] = [];
  #nextRestyled = 0;
  #staleCount = 0;

  constructor(private readonly context: Context) {}

  /** Whether some entities have yet to be looked at since the last state. */
  get hasStaleStyles(): boolean {
    return this.#staleCount > 0;
  }

  /** Call it after a state has come, or the user has chosen to see something else. */
  update(): void {
    const { kinds, looks, filter, client } = this.context;
    const styledFor = [looks.revision, filter];
    const keepsStyles = styledFor.every((part, i) => part === this.#styledFor[i]);
    const placed = kinds.position ? client.replica.with(kinds.position) : [];
    this.#styledFor = styledFor;
    this.colors = [...looks.coloring.colors, FADED];
    this.lines = new Map(looks.lines.map((name) => [name, pairsOf(client.replica, name)]));
    const wasNetwork = this.network !== undefined;
    this.network = placed.length === 0 ? this.#layOut() : undefined;
    const entities = this.network?.entities ?? placed;
    if (entities !== this.entities || !keepsStyles) {
      this.#adopt(entities, keepsStyles && !wasNetwork ? this.entities : []);
    }
    this.#staleCount = entities.length;
    this.xs = this.#column("x", this.xs);
    this.ys = this.#column("y", this.ys);
  }

  /** Call it for each frame. Any entity may have changed its looks, so they are looked at in turn. */
  advance(isIdle: boolean): void {
    const { entities, network } = this;
    const { coloring } = this.context.looks;
    const scale = (): unknown => coloring instanceof ByField && coloring.scale;
    const scaleBefore = scale();
    const count = Math.min(isIdle ? RESTYLED_WHEN_IDLE : RESTYLED_PER_FRAME, this.#staleCount);
    for (let i = 0; i < count; i++) {
      this.#nextRestyled = (this.#nextRestyled + 1) % entities.length;
      this.styles[this.#nextRestyled] = this.styleOf(entities[this.#nextRestyled]);
    }
    this.#staleCount = scale() === scaleBefore ? this.#staleCount - count : entities.length;
    if (network?.isMoving) {
      network.relax();
      [this.xs, this.ys] = [network.column("x"), network.column("y")];
    }
  }

  placeOf(entity: Entity | undefined): Point | undefined {
    return entity && this.network
      ? this.network.placeOf(entity)
      : this.context.kinds.placeOf(entity);
  }

  styleOf(entity: Entity): number {
    const { looks, filter } = this.context;
    if (looks.hides(entity)) {
      return HIDDEN;
    }
    return filter?.(entity) === false ? this.colors.length - 1 : looks.coloring.of(entity);
  }

  /** Undefined for one that is hidden, or that the query leaves out. */
  colorOf(entity: Entity): string | undefined {
    const style = this.styleOf(entity);
    return style < this.colors.length - 1 ? this.colors[style] : undefined;
  }

  #column(axis: "x" | "y", spare: Float64Array): Float64Array {
    const { kinds, client } = this.context;
    if (this.network || !kinds.position) {
      return this.network?.column(axis) ?? new Float64Array();
    }
    const column = client.replica.column(kinds.position, axis, spare);
    for (let i = 0; kinds.onCells && i < column.length; i++) {
      column[i] += 0.5;
    }
    return column;
  }

  /** Of a large world, only the entities that have a line are laid out. */
  #layOut(): Network | undefined {
    const { client, kinds } = this.context;
    const ends = [...this.lines.values()].flat();
    if (ends.length === 0 && !(this.network && !kinds.position)) {
      return undefined;
    }
    const isNode = (entity: Entity): boolean =>
      entity.id !== WORLD_ENTITY && !kinds.grids.some(({ name }) => entity.has(name));
    const others = client.replica.size <= MAX_NODES ? [...client.replica].filter(isNode) : [];
    const network = this.network ?? new Network();
    network.arrange([...new Set([...others, ...ends])].slice(0, MAX_NODES), ends);
    return network;
  }

  /** The indices of the entities on or near the screen; undefined if there are over `most`. */
  inView(camera: Camera, most: number): number[] | undefined {
    const { xs, ys } = this;
    if (xs.length <= most) {
      return [...xs.keys()]; // a large box may show although its middle is far away
    }
    const reachX = (camera.width * 0.6) / camera.scale;
    const reachY = (camera.height * 0.6) / camera.scale;
    const found: number[] = [];
    for (let i = 0; i < xs.length && found.length <= most; i++) {
      if (Math.abs(xs[i] - camera.x) < reachX && Math.abs(ys[i] - camera.y) < reachY) {
        found.push(i);
      }
    }
    return found.length <= most ? found : undefined;
  }

  /** The nearest to a pixel, or else one whose box holds it. A match is preferred. */
  pick(camera: Camera, screenX: number, screenY: number, reach = PICK_PIXELS): Entity | undefined {
    const [x, y] = [camera.worldX(screenX), camera.worldY(screenY)];
    let nearest: Entity | undefined;
    let least = reach;
    for (let i = 0; i < this.xs.length; i++) {
      const apart = Math.max(Math.abs(this.xs[i] - x), Math.abs(this.ys[i] - y)) * camera.scale;
      const pixels = apart + (this.styles[i] === this.colors.length - 1 ? PICK_PIXELS / 2 : 0);
      if (pixels < least && this.styles[i] !== HIDDEN) {
        [nearest, least] = [this.entities[i], pixels];
      }
    }
    const holds = (entity: Entity, i: number): boolean => {
      const half = this.context.kinds.extentOf(entity);
      return (
        !!half &&
        this.styles[i] !== HIDDEN &&
        Math.abs(this.xs[i] - x) <= half[0] &&
        Math.abs(this.ys[i] - y) <= half[1]
      );
    };
    return nearest ?? this.entities.find(holds);
  }

  /** Entities keep their order, so one walk along both lists carries their styles over. */
  #adopt(entities: readonly Entity[], before: readonly Entity[]): void {
    const styles = new Uint8Array(entities.length);
    const position = this.context.kinds.position ?? "";
    const stays = (entity: Entity): boolean => entity.present && entity.has(position);
    for (let i = 0, old = 0; i < entities.length; i++) {
      while (old < before.length && before[old] !== entities[i] && !stays(before[old])) {
        old++;
      }
      styles[i] = before[old] === entities[i] ? this.styles[old++] : this.styleOf(entities[i]);
    }
    this.entities = entities;
    this.styles = styles;
  }
}
