// What a frame did. A snapshot's news is the difference from the replica that it replaced.
import type { Departure, Resident, Store } from "./store.js";
import { type Change, CHANGED, GAINED, LOST } from "./track.js";
import { isSame } from "./values.js";

export interface News {
  readonly gone: readonly Departure[];
  readonly born: ReadonlySet<Resident>;
  readonly components: readonly string[];
  /** The born gain their components, but the gone do not lose theirs. */
  eachChange(component: string, visit: (entity: Resident, change: Change) => void): void;
}

export function newsOfDelta(store: Store): News {
  return {
    gone: store.gone,
    born: store.born,
    components: [...store.tracks.keys()],
    eachChange: (component, visit) => store.tracks.get(component)?.eachChange(visit),
  };
}

export function newsOfSnapshot(store: Store, replaced: Store): News {
  const gone = [...replaced.entities.values()].filter((entity) => entity.store === replaced);
  gone.forEach((entity) => (entity.present = false));
  return {
    gone: gone.map((entity) => ({ entity, left: false })),
    born: store.born,
    components: [...new Set([...store.tracks.keys(), ...replaced.tracks.keys()])],
    eachChange(component, visit) {
      const before = replaced.tracks.get(component)?.values();
      for (const entity of before?.keys() ?? []) {
        if (entity.present && !entity.has(component)) {
          visit(entity, LOST);
        }
      }
      for (const entity of store.tracks.get(component)?.holders() ?? []) {
        const value = before?.get(entity);
        if (!value || !isSame(value, entity.get(component))) {
          visit(entity, value ? CHANGED : GAINED);
        }
      }
    },
  };
}
