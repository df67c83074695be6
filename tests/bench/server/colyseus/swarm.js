// The rules of Orrery's `swarm`. Only what clients see is in the schema; the rest of a body is a
// plain object, which costs Colyseus nothing to track.
import { schema, t } from "@colyseus/schema";

export const SIZE = 4096;
const MAX_SPEED = 100;

export const Entity = schema({ x: t.float32(), y: t.float32(), hp: t.uint16() }, "Entity");

const uniform = (low, high) => low + Math.random() * (high - low);

export class Body {
  constructor() {
    this.x = uniform(0, SIZE);
    this.y = uniform(0, SIZE);
    this.vx = 0;
    this.vy = 0;
    this.wanders = true;
    this.entity = new Entity({ x: this.x, y: this.y, hp: 100 });
    this.pickHeading();
  }

  pickHeading() {
    const heading = uniform(0, 2 * Math.PI);
    const speed = uniform(20, MAX_SPEED);
    this.vx = speed * Math.cos(heading);
    this.vy = speed * Math.sin(heading);
  }

  steer(x, y) {
    const scale = Math.min(1, MAX_SPEED / Math.hypot(x, y));
    this.vx = x * scale;
    this.vy = y * scale;
    this.wanders = false;
  }

  wander(steering) {
    if (steering) {
      this.vx = 0.99 * this.vx + uniform(-6.7, 6.7);
      this.vy = 0.99 * this.vy + uniform(-6.7, 6.7);
    } else if (Math.random() < 1 / 60) {
      this.pickHeading();
    }
  }

  advance(dt, steering) {
    if (this.wanders) {
      this.wander(steering);
    }
    this.x += this.vx * dt;
    this.y += this.vy * dt;
    if (this.x < 0 || this.x > SIZE) {
      this.x = this.x < 0 ? -this.x : 2 * SIZE - this.x;
      this.vx = -this.vx;
    }
    if (this.y < 0 || this.y > SIZE) {
      this.y = this.y < 0 ? -this.y : 2 * SIZE - this.y;
      this.vy = -this.vy;
    }
    this.entity.x = this.x;
    this.entity.y = this.y;
    if (Math.random() < 1 / 100) {
      this.entity.hp = this.entity.hp > 1 ? this.entity.hp - 1 : 100;
    }
  }
}
