// What an entity is called and how it is coloured: after the component that says most about it.
import type { ComponentType, Entity, Fields, Schema } from "@orrery/client";

import type { Coloring } from "./coloring.js";
import { COLORS, PLAIN } from "./palette.js";
import { nameOf, WORLD_ENTITY } from "./query.js";

const MAX_LABEL_LENGTH = 40;

export type Point = readonly [x: number, y: number];

function pointIn(entity: Entity | undefined, component: string | undefined): Point | undefined {
  const value = component && (entity?.get(component) as Fields | undefined);
  return value ? [Number(value.x), Number(value.y)] : undefined;
}

function hasPlace({ fields, relation }: ComponentType): boolean {
  const numbers = fields.filter(({ shape, scalar }) => shape === "single" && /\d/.test(scalar));
  return !relation && ["x", "y"].every((axis) => numbers.some(({ name }) => name === axis));
}

/** A box that is grown all round by a radius. */
export interface BodyShape {
  readonly radius: number;
  readonly width: number;
  readonly height: number;
}

function hasFields({ fields }: ComponentType, names: readonly string[]): boolean {
  return names.every((wanted) => fields.some(({ name }) => name === wanted));
}

function isBody(type: ComponentType): boolean {
  return type.name === "Body" && hasFields(type, ["radius", "width", "height", "mass"]);
}

function isDestination(type: ComponentType): boolean {
  const route = type.fields.find(({ name }) => name === "route");
  return route?.form.kind === "list" && hasFields(type, ["x", "y", "within", "progress", "next"]);
}

function hasUnitCells({ options }: ComponentType): boolean {
  return (options.defaults as { grid_layout?: number[] } | undefined)?.grid_layout?.[2] === 1;
}

export class Kinds implements Coloring {
  readonly types: readonly ComponentType[];
  readonly position: string | undefined;
  readonly extent: string | undefined;
  readonly body: string | undefined;
  readonly grids: readonly ComponentType[];
  readonly destinations: readonly string[];
  /** Whether positions are whole numbers that name the cells of a grid. */
  readonly onCells: boolean;
  /** The most telling first. */
  readonly names: readonly string[];
  /** By kind; the last is for an entity of none. */
  readonly colors: readonly string[];

  constructor(readonly schema: Schema) {
    this.types = [...schema.components.values()];
    const places = this.types.filter(hasPlace);
    this.position = (places.find((type) => type.options.spatial) ?? places.at(0))?.name;
    this.extent = places.find((type) => type.options.extent)?.name;
    this.body = this.types.find(isBody)?.name;
    this.grids = this.types.filter(({ fields }) => fields[2]?.name === "grid_layout");
    this.destinations = this.types.filter(isDestination).map(({ name }) => name);
    const x = schema.components.get(this.position ?? "")?.fields.find(({ name }) => name === "x");
    this.onCells = /^[iu]/.test(x?.scalar ?? "") && this.grids.some(hasUnitCells);
    this.names = this.#rankNames();
    // Owner comes first, but most worlds are mostly something else, and that gets the first colour.
    const place = (kind: number): number => (kind < 2 ? 1 - kind : kind % COLORS.length);
    const colors = this.names.map((name, kind) => this.declaredColor(name) ?? COLORS[place(kind)]);
    this.colors = [...colors, PLAIN];
  }

  /** Those that the game's drawing names come first. */
  #rankNames(): string[] {
    const rank = ({ name, fields }: ComponentType): number =>
      name === "Owner" ? 0 : fields.length === 0 ? 1 : 2;
    const common = [this.position, this.extent, this.body, "Name"];
    const guessed = this.types
      .filter(
        ({ name, relation, options }) => !relation && !options.replicate && !common.includes(name),
      )
      .filter((type) => !this.grids.includes(type))
      .sort((a, b) => rank(a) - rank(b))
      .slice(0, COLORS.length);
    const declared = this.schema.drawing.filter(
      ({ name, hidden }) => !hidden && this.schema.components.get(name)?.relation === false,
    );
    return [...new Set([...declared, ...guessed].map(({ name }) => name))];
  }

  declaredColor(name: string): string | undefined {
    return this.schema.drawing.find((drawn) => drawn.name === name)?.color;
  }

  /** On cells, it is the middle of the cell. */
  placeOf(entity: Entity | undefined): Point | undefined {
    const point = pointIn(entity, this.position);
    return point && this.onCells ? [point[0] + 0.5, point[1] + 0.5] : point;
  }

  /** Half the sides of its box, in the world's units. */
  extentOf(entity: Entity): Point | undefined {
    return pointIn(entity, this.extent);
  }

  /** Undefined for a body of no size too. */
  bodyOf(entity: Entity): BodyShape | undefined {
    const body =
      this.body === undefined ? undefined : (entity.get(this.body) as BodyShape | undefined);
    return body && body.radius >= 0 && body.radius + body.width + body.height > 0
      ? body
      : undefined;
  }

  of(entity: Entity): number {
    let kind = 0;
    while (kind < this.names.length && !entity.has(this.names[kind])) {
      kind++;
    }
    return kind;
  }

  colorOf(component: string): string {
    return (
      this.colors[this.names.indexOf(component)] ?? this.declaredColor(component) ?? "transparent"
    );
  }

  /** Its name, its player or its tag; or else "". */
  titleOf(entity: Entity): string {
    const owner = entity.get("Owner") as { client: number } | undefined;
    const kind = this.schema.components.get(this.names[this.of(entity)]);
    const isDrawn = this.schema.drawing.some(({ name }) => name === kind?.name);
    const tag = kind && (kind.fields.length === 0 || isDrawn) ? kind.name : "";
    const fallback = entity.id === WORLD_ENTITY ? "world" : owner ? `player ${owner.client}` : tag;
    return (nameOf(entity) || fallback).slice(0, MAX_LABEL_LENGTH);
  }

  labelOf(entity: Entity): string {
    const held = (): string[] =>
      this.types.map(({ name }) => name).filter((name) => entity.has(name));
    return this.titleOf(entity) || held().join(", ") || "empty";
  }
}
