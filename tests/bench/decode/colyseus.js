// Encodes the same game with @colyseus/schema, then decodes it: node colyseus.js MODE
// It runs from the peer's installation, beside that one's swarm.js.
import { Callbacks, Decoder, Encoder, schema, t } from "@colyseus/schema";

import { ENTITIES, measure, TICKS, WARMUP_TICKS } from "./measure.js";
import { Body, Entity } from "./swarm.js";

const mode = process.argv[2];
const State = schema({ entities: t.map(Entity) }, "State");

function capture() {
  Encoder.BUFFER_SIZE = 64 * ENTITIES;
  const state = new State();
  const encoder = new Encoder(state);
  const bodies = Array.from({ length: ENTITIES }, () => new Body());
  bodies.forEach((body, i) => state.entities.set(String(i), body.entity));
  const messages = Array.from({ length: 1 + WARMUP_TICKS + TICKS }, () => {
    bodies.forEach((body) => body.advance(1 / 30, false));
    const message = Uint8Array.from(encoder.encode());
    encoder.discardChanges();
    return message;
  });
  return { messages, expected: bodies.map(({ x, y, entity }) => [x, y, entity.hp]) };
}

const { messages, expected } = capture();
const replica = new State();
const decoder = new Decoder(replica);

let sum = 0;
function read({ x, y }) {
  sum += x + y;
}
if (mode === "callbacks") {
  const callbacks = Callbacks.get(decoder);
  callbacks.onAdd("entities", (entity) => callbacks.onChange(entity, () => read(entity)));
}
decoder.decode(messages[0]);

measure(
  messages.slice(1),
  (delta) => {
    decoder.decode(delta);
    if (mode === "read") {
      replica.entities.forEach(read);
    }
  },
  () =>
    (mode === "decode" || sum > 0) &&
    expected.every(([x, y, hp], i) => {
      const found = replica.entities.get(String(i));
      return found.x === Math.fround(x) && found.y === Math.fround(y) && found.hp === hp;
    }),
);
