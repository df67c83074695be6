// `swarm` on Colyseus: node server.js ENTITIES RADIUS MOTION CLIENTS
import { Room, Server } from "@colyseus/core";
import { Encoder, StateView, schema, t } from "@colyseus/schema";
import { WebSocketTransport } from "@colyseus/ws-transport";

import { Grid } from "./grid.js";
import { Body, Entity, SIZE } from "./swarm.js";

const RATE_HZ = 30;
const [entities, radius, , clients] = process.argv.slice(2).map(Number);
const motion = process.argv[4];

// Large enough from the start, as the encoder asks when it has to grow.
Encoder.BUFFER_SIZE = 64 * entities + 8192 * clients;

// Views cost time, so the room has them only where the workload needs them.
const State = schema({ entities: radius ? t.map(Entity).view() : t.map(Entity) }, "State");

class SwarmRoom extends Room {
  onCreate() {
    this.state = new State();
    this.seatReservationTimeout = 600;
    this.patchRate = null; // each tick sends its own patch
    this.bodies = [];
    this.moving = [];
    this.grid = radius ? new Grid(SIZE, radius) : null;
    this.onMessage("steer", (client, { x, y }) => client.userData.avatar.steer(x, y));
  }

  spawn(key, moves) {
    const body = new Body();
    this.state.entities.set(key, body.entity);
    this.bodies.push(body);
    if (moves) {
      this.moving.push(body);
    }
    return body;
  }

  onJoin(client) {
    client.userData = { avatar: this.spawn(client.sessionId, true), seen: new Set() };
    if (this.grid) {
      client.view = new StateView();
    }
    if (this.clients.length === clients) {
      this.start();
    }
  }

  // Only once all have joined: where a tick takes seconds, joining between ticks takes hours.
  start() {
    for (let i = 0; i < entities; i++) {
      this.spawn(String(i), motion !== "idle" || i % 10 === 0);
    }
    this.setTimestep(() => this.tick(), 1000 / RATE_HZ);
  }

  tick() {
    const steering = motion === "steering";
    for (const body of this.moving) {
      body.advance(1 / RATE_HZ, steering);
    }
    if (this.grid) {
      this.grid.rebuild(this.bodies);
      this.clients.forEach((client) => this.updateView(client));
    }
    this.broadcastPatch();
  }

  // The view is told only of what enters and leaves it.
  updateView({ view, userData: { avatar, seen } }) {
    for (const body of seen) {
      if (!this.grid.reaches(avatar, body)) {
        seen.delete(body);
        view.remove(body.entity);
      }
    }
    this.grid.forEachNear(avatar, (body) => {
      if (!seen.has(body)) {
        seen.add(body);
        view.add(body.entity);
      }
    });
  }
}

// The reader answers no pings.
const transport = new WebSocketTransport({ pingInterval: 0 });
const server = new Server({ transport, greet: false, gracefullyShutdown: false });
server.define("swarm", SwarmRoom);
server.listen(0, "127.0.0.1", clients).then(() => {
  console.log(`listening on 127.0.0.1:${transport.server.address().port}`);
});
