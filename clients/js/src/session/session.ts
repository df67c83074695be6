// A seat on a server that outlasts connections: resuming, joining anew, and following redirects.
import { malformed, OrreryError } from "../errors.js";
import { DEFAULT_MAX_BYTES } from "../state/decoder.js";
import { asCount, asText, type Message, pack } from "../wire.js";
import { Link } from "./link.js";
import type { Options } from "./options.js";
import { readError, Requests } from "./requests.js";
import { socketUrl } from "./urls.js";

const FIRST_DELAY_MS = 50;
const MAX_DELAY_MS = 2000;
const MAX_REDIRECTS = 8; // in a row, with no state between them

const PASSING_FAULTS = new Set(["unreachable", "too_slow", "shutting_down"]);
const LOST_SEATS = new Set(["unknown_session", "unknown_world"]);

export interface SessionListener {
  onWelcome(welcome: Message, resumed: boolean): void;
  onMessage(message: Message, size: number): void;
  onRoundTrip(ms: number): void;
  onBreak(): void;
  onEnd(error: OrreryError | undefined): void;
}

interface Destination {
  readonly url: URL;
  readonly world: string | undefined;
  readonly match?: Options["match"];
}

export class Session {
  readonly #options: Options;
  readonly #listener: SessionListener;
  readonly #requests = new Requests();
  readonly #origin: Destination;
  #destination: Destination;
  #secret: string | undefined;
  #link: Link | undefined;
  #welcomed = false;
  #everWelcomed = false;
  #leaving = false;
  #finished = false;
  #readyTick: number | undefined;
  #ending: OrreryError | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #brokenSinceMs: number | undefined;
  #delayMs = FIRST_DELAY_MS;
  #redirectCount = 0;

  constructor(options: Options, listener: SessionListener) {
    this.#options = options;
    this.#listener = listener;
    this.#origin = { url: socketUrl(options.url), world: options.world, match: options.match };
    this.#destination = this.#origin;
    this.#dial();
  }

  request(message: Message): Promise<unknown> {
    if (this.#ending || this.#leaving) {
      return Promise.reject(this.#ending ?? new OrreryError("closed", "the client is closing"));
    }
    return this.#requests.add(message);
  }

  /** For a message that has no ack and is not sent again. Returns whether it went. */
  post(message: Message): boolean {
    const bytes = pack(message);
    if (!this.#link || !this.#welcomed || this.#leaving || this.#link.congested) {
      return false;
    }
    this.#link.send(bytes);
    return true;
  }

  /** It is said again after a resume. */
  ready(tick: number): void {
    this.#readyTick = tick;
    if (this.#welcomed && !this.#leaving) {
      this.#link?.send(pack({ t: "ready", tick }));
    }
  }

  /** A connection counts as sound once it has brought state, so that a flapping one backs off. */
  markSound(): void {
    this.#brokenSinceMs = undefined;
    this.#delayMs = FIRST_DELAY_MS;
    this.#redirectCount = 0;
  }

  leave(): void {
    if (this.#ending || this.#leaving) {
      return;
    }
    this.#leaving = true;
    if (this.#link && this.#welcomed) {
      this.#link.send(pack({ t: "bye" }));
      this.#timer = setTimeout(() => this.#end(undefined), MAX_DELAY_MS);
    } else {
      this.#end(undefined);
    }
  }

  #dial(): void {
    const { token, guest, args, maxBytes, silenceTimeoutMs } = this.#options;
    const { url, world, match } = this.#destination;
    const hello = { t: "hello", v: 1, encoding: "packed", world, match, token, guest, args };
    this.#link = new Link({
      url,
      hello: pack({ ...hello, resume: this.#secret }),
      maxBytes: maxBytes ?? DEFAULT_MAX_BYTES,
      silenceTimeoutMs: silenceTimeoutMs ?? 15_000,
      onMessage: (message, size) => this.#receive(message, size),
      onRoundTrip: (ms) => this.#listener.onRoundTrip(ms),
      onEnd: (error) => this.#recover(error),
    });
  }

  #dialAfter(delayMs: number): void {
    this.#hangUp();
    this.#timer = setTimeout(() => {
      try {
        this.#dial();
      } catch (error) {
        this.#end(new OrreryError("unreachable", (error as Error).message));
      }
    }, delayMs);
    this.#listener.onBreak();
  }

  #hangUp(): void {
    clearTimeout(this.#timer);
    this.#link?.close();
    this.#link = undefined;
    this.#welcomed = false;
    this.#requests.useConnection(undefined);
  }

  #receive(message: Message, size: number): void {
    if (message.t === "error") {
      throw readError(message);
    } else if (message.t === "redirect") {
      this.#redirect(message);
    } else if (message.t === "ack") {
      this.#requests.acknowledge(message);
    } else if (message.t === "welcome") {
      this.#welcome(message);
    } else if (message.t === "finished" || message.t === "snapshot") {
      this.#finished = message.t === "finished"; // a snapshot after it is of a world that was reset
    }
    this.#listener.onMessage(message, size);
  }

  #welcome(welcome: Message): void {
    const link = this.#link;
    if (!link || this.#welcomed) {
      throw malformed("a second welcome");
    }
    const resumed = this.#secret !== undefined;
    this.#secret = asText(welcome.session, "a session");
    this.#destination = { url: this.#destination.url, world: asText(welcome.world, "a world") };
    this.#welcomed = this.#everWelcomed = true;
    this.#listener.onWelcome(welcome, resumed);
    this.#requests.useConnection((bytes) => link.send(bytes));
    if (!resumed) {
      this.#readyTick = this.#options.lockstep ? asCount(welcome.tick, "a tick") : undefined;
    }
    if (this.#readyTick !== undefined) {
      this.ready(this.#readyTick);
    }
  }

  #redirect({ url, world }: Message): void {
    if (++this.#redirectCount > MAX_REDIRECTS) {
      throw malformed(`more than ${MAX_REDIRECTS} redirects in a row`);
    }
    const from = this.#destination;
    const to = url === undefined ? from.url : socketUrl(asText(url, "a URL"));
    if (from.url.protocol === "wss:" && to.protocol !== "wss:") {
      throw malformed("a redirect away from TLS, which would expose the token");
    }
    const error = new OrreryError("redirected", "the client was sent elsewhere before the ack");
    const named = world === undefined ? undefined : asText(world, "a world");
    // One who is turned away at the door still wants what it asked for.
    const wish = named === undefined && !this.#welcomed ? from : { world: named };
    this.#startOver({ ...wish, url: to }, error);
  }

  #startOver(destination: Destination, error: OrreryError): void {
    if (this.#leaving) {
      this.#end(undefined);
      return;
    }
    if (this.#secret !== undefined) {
      this.#requests.abandon(error);
    }
    this.#destination = destination;
    this.#secret = undefined;
    this.#dialAfter(0);
  }

  #recover(error: OrreryError): void {
    const { rejoin = true, reconnectTimeoutMs = 30_000 } = this.#options;
    this.#link = undefined;
    this.#brokenSinceMs ??= performance.now();
    if (this.#leaving || this.#finished) {
      this.#end(undefined);
    } else if (!this.#everWelcomed || reconnectTimeoutMs === 0) {
      this.#end(error);
    } else if (performance.now() - this.#brokenSinceMs > reconnectTimeoutMs) {
      const message = `gave up reconnecting after ${reconnectTimeoutMs} ms: ${error.message}`;
      this.#end(new OrreryError("timeout", message));
    } else if (LOST_SEATS.has(error.code) && rejoin && this.#secret !== undefined) {
      this.#startOver(this.#origin, error);
    } else if (PASSING_FAULTS.has(error.code)) {
      // At random, so that a server's clients do not all come back at once.
      const delayMs = this.#delayMs * (0.5 + Math.random() / 2);
      this.#delayMs = Math.min(2 * this.#delayMs, MAX_DELAY_MS);
      this.#dialAfter(delayMs);
    } else {
      this.#end(error);
    }
  }

  #end(error: OrreryError | undefined): void {
    this.#ending = error ?? new OrreryError("closed", "the client was closed");
    this.#hangUp();
    this.#requests.abandon(this.#ending);
    this.#listener.onEnd(error);
  }
}
