// The stream of `packed`, in the order in which docs/protocol.md gives it.
import { unpack } from "../wire.js";
import { type BitReader, Block, toSigned } from "./bits.js";
import { PAGE_SEATS } from "./codes.js";
import { ENTITY_BYTES, type Resident, type Store } from "./store.js";
import { CHANGED, GAINED, type Page, type Track } from "./track.js";
import { readComponent, readValue } from "./values.js";

const ALL_SLOTS = Uint8Array.from({ length: PAGE_SEATS }, (_, slot) => slot);

/** Adds each step of a lane to its code, and returns whether any was not 0. */
function moveLane({ codes, steps, changes }: Page, start: number): boolean {
  let anyStep = 0;
  for (let slot = 0; slot < PAGE_SEATS; slot++) {
    const step = steps[start + slot];
    if (step !== 0) {
      codes[start + slot] += step;
      changes[slot] = CHANGED;
      anyStep |= step;
    }
  }
  return anyStep !== 0;
}

function move(track: Track, page: Page): void {
  const { predicted } = track.layout;
  page.moving = false;
  for (let lane = 0; lane < predicted.length; lane++) {
    if (predicted[lane] && moveLane(page, lane * PAGE_SEATS)) {
      page.moving = true;
    }
  }
  track.touch(page);
}

export class PackedReader {
  readonly #residuals = new Block();
  readonly #keptSlots = new Uint8Array(PAGE_SEATS);

  constructor(
    private readonly bits: BitReader,
    private readonly store: Store,
    private readonly isSnapshot: boolean,
  ) {}

  read(): void {
    const { bits, store } = this;
    for (const entity of this.#knownSet()) {
      store.dismiss(entity, bits.flag());
    }
    const born = this.#readBorn();
    for (const track of store.tracks.values()) {
      if (bits.flag()) {
        this.#readTrack(track, born);
      }
    }
    if (bits.bitsLeft >= 8) {
      throw bits.fault("bytes left over");
    }
  }

  #knownSet(): Resident[] {
    const { seats } = this.store;
    return Array.from(this.bits.set(seats.size), (seat) => {
      const entity = seats.get(seat);
      if (!entity) {
        throw this.bits.fault(`the empty seat ${seat}`);
      }
      return entity;
    });
  }

  #readBorn(): Resident[] {
    const { bits, store } = this;
    // Ids differ, so each takes at least a bit: that bounds what a short message can claim.
    const seats = bits.set(Math.min(bits.bitsLeft, store.maxBytes / ENTITY_BYTES));
    const lows = bits.signed(seats.length);
    const highs = bits.numbers(seats.length);
    let low = 0;
    return Array.from(seats, (seat, i) => {
      low = (low + lows[i]) >>> 0;
      const id = (highs[i] >>> 0) * 2 ** 32 + low;
      if (id === 0 || id >= 2 ** 53 || store.entities.has(id) || store.seats.has(seat)) {
        throw bits.fault(`a new entity whose id or seat cannot be used`);
      }
      return store.admit(id, seat);
    });
  }

  #pageOf(track: Track, entity: Resident): Page {
    const page = track.pageOf(entity.seat);
    if (!page) {
      throw this.bits.fault(`a change to a ${track.type.name} that is not there`);
    }
    return page;
  }

  #readTrack(track: Track, born: readonly Resident[]): void {
    const mostPages = track.pages.size + this.store.gone.length;
    for (const entity of this.#knownSet()) {
      this.#pageOf(track, entity);
      track.lose(entity);
    }
    this.#readGained(track, this.bits.flag() ? born : this.#knownSet());
    if (this.isSnapshot) {
      return;
    }
    for (const number of this.bits.set(mostPages)) {
      const page = track.pages.get(number);
      if (page) {
        this.#readResiduals(track, page);
      }
    }
    track.pages.forEach((page) => page.moving && move(track, page));
    track.layout.blobs.forEach((_, blob) => this.#readBlobs(track, blob, this.#knownSet()));
  }

  #readGained(track: Track, entities: readonly Resident[]): void {
    const pages = entities.map((entity) => {
      if (track.has(entity)) {
        throw this.bits.fault(`a second ${track.type.name} for an entity`);
      }
      return track.attach(entity);
    });
    track.layout.predicted.forEach((predicted, lane) => {
      const at = (i: number): number => lane * PAGE_SEATS + (entities[i].seat & 255);
      this.bits.signed(pages.length).forEach((code, i) => (pages[i].codes[at(i)] = code));
      if (predicted && this.isSnapshot) {
        this.bits.signed(pages.length).forEach((step, i) => {
          pages[i].steps[at(i)] = step;
          pages[i].moving ||= step !== 0;
        });
      }
    });
    track.layout.blobs.forEach((_, blob) => this.#readBlobs(track, blob, entities));
  }

  #readBlobs(track: Track, blob: number, entities: readonly Resident[]): void {
    const field = track.layout.blobs[blob];
    for (const entity of entities) {
      const page = this.#pageOf(track, entity);
      const slot = entity.seat & 255;
      const value = unpack(this.bits.blob());
      page.blobs[blob * PAGE_SEATS + slot] = field
        ? readValue(field, value)
        : readComponent(track.type, value);
      page.changes[slot] ||= CHANGED;
      track.touch(page);
    }
  }

  /** The slots that had the component and keep it. */
  #kept({ count, gainedCount, holders, changes }: Page): Uint8Array {
    if (count - gainedCount === PAGE_SEATS) {
      return ALL_SLOTS;
    }
    let keptCount = 0;
    for (let slot = 0; slot < PAGE_SEATS; slot++) {
      if (holders[slot] !== undefined && changes[slot] !== GAINED) {
        this.#keptSlots[keptCount++] = slot;
      }
    }
    return this.#keptSlots.subarray(0, keptCount);
  }

  #readResiduals(track: Track, page: Page): void {
    const { predicted } = track.layout;
    const slots = this.#kept(page);
    const residuals = this.#residuals;
    for (let lane = 0; lane < predicted.length; lane++) {
      const count = this.bits.block(residuals, slots.length);
      const target = predicted[lane] ? page.steps : page.codes;
      for (let i = 0; i < count; i++) {
        const slot = slots[residuals.places[i]];
        target[lane * PAGE_SEATS + slot] += toSigned(residuals.numbers[i]);
        if (!predicted[lane] && residuals.numbers[i] !== 0) {
          page.changes[slot] = CHANGED;
        }
      }
      page.moving ||= predicted[lane] && count > 0;
    }
    track.touch(page);
  }
}
