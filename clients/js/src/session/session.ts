// A seat on a server that outlasts connections: resuming, joining anew, and following redirects.
import { malformed, OrreryError } from "../errors.js";
import { DEFAULT_MAX_BYTES } from "../state/decoder.js";
import { asCount, asText, type Message, pack } from "../wire.js";
import { Link } from "./link.js";
import { Outage } from "./outage.js";
import { readError, Requests } from "./requests.js";
import { Route } from "./route.js";
import { socketUrl } from "./urls.js";

const LONE_SILENCE_MS = 15_000;
const CLUSTER_SILENCE_MS = 5000; // two heartbeats and a half, and well within a seat's grace
const FIRST_ANSWER_MS = 2000;
export const GOODBYE_MS = 2000;
const MAX_REDIRECTS = 8; // in a row, with no state between them

const FEATURES = ["types", "patches", "exact"];
export const PASSING_FAULTS = new Set(["unreachable", "too_slow", "shutting_down"]);
const LOST_SEATS = new Set(["unknown_session", "unknown_world"]);

export interface Options {
  /** In a page, the server that served it. In Node, ws://127.0.0.1:7777/ws. */
  url?: string;
  /** "main" unless given. */
  world?: string;
  /** In place of `world`: join an open world with these game parameters, or have one made. */
  match?: Readonly<Record<string, string | number | boolean>>;
  /** A player's JWT, or the admin token. */
  token?: string;
  /** In Node: a file of PEM certificates to trust, in place of the usual ones. */
  caFile?: string;
  /** A secret that you make up and keep, to be the same player whenever you return. */
  guest?: string;
  /** For the game's join callback. */
  args?: Readonly<Record<string, unknown>>;
  /** The world ticks when its players are ready, so say so on arrival: a join takes a tick. */
  lockstep?: boolean;
  /** Whether to begin a new session when the server no longer has this one. True unless given. */
  rejoin?: boolean;
  /** How long to go on trying after a break: 30,000 unless given. 0 never tries. */
  reconnectTimeoutMs?: number;
  /** The silence that counts as a break: 15,000 unless given, or 5,000 if other nodes are known. */
  silenceTimeoutMs?: number;
  /** Bounds a message, and roughly the replica's memory: 256 MiB unless given. */
  maxBytes?: number;
}

export interface SessionListener {
  onWelcome(welcome: Message, resumed: boolean): void;
  onMessage(message: Message, size: number): void;
  onRoundTrip(ms: number): void;
  onBreak(): void;
  onEnd(error: OrreryError | undefined): void;
}

type Target = Pick<Options, "world" | "match">;

export class Session {
  token: string | undefined;
  readonly #options: Options;
  readonly #listener: SessionListener;
  readonly #requests = new Requests();
  readonly #route: Route;
  #target: Target;
  #secret: string | undefined;
  #link: Link | undefined;
  #welcomed = false;
  #everWelcomed = false;
  #leaving = false;
  #finished = false;
  #readyTick: number | undefined;
  #ending: OrreryError | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #goodbyeTimer: ReturnType<typeof setTimeout> | undefined;
  #outage: Outage | undefined;
  #answerTimeoutMs = FIRST_ANSWER_MS;
  #redirectCount = 0;
  #moveCount = 0;

  constructor(options: Options, listener: SessionListener) {
    this.token = options.token;
    this.#options = options;
    this.#listener = listener;
    this.#route = new Route(socketUrl(options.url));
    this.#target = { world: options.world, match: options.match };
    this.#dial();
  }

  request(message: Message): Promise<unknown> {
    if (this.#ending || this.#leaving) {
      return Promise.reject(this.#ending ?? new OrreryError("closed", "the client is closing"));
    }
    return this.#requests.add(message);
  }

  /** Sends a message that has no ack and is not sent again. Returns whether it went. */
  post(message: Message): boolean {
    const bytes = pack(message);
    if (!this.#link || !this.#welcomed || this.#leaving || this.#link.congested) {
      return false;
    }
    this.#link.send(bytes);
    return true;
  }

  /** The `ready` is said again after a resume. */
  ready(tick: number): void {
    this.#readyTick = tick;
    if (this.#welcomed && !this.#leaving) {
      this.#link?.send(pack({ t: "ready", tick }));
    }
  }

  /** A connection counts as sound once it has brought state, so that a flapping one backs off. */
  markSound(): void {
    this.#outage?.end();
    this.#outage = undefined;
    this.#answerTimeoutMs = FIRST_ANSWER_MS;
    this.#redirectCount = this.#moveCount = 0;
  }

  leave(): void {
    if (this.#ending || this.#leaving) {
      return;
    }
    this.#leaving = true;
    if (this.#secret === undefined) {
      this.#end(undefined);
      return;
    }
    this.#goodbyeTimer = setTimeout(() => this.#end(undefined), GOODBYE_MS);
    if (this.#link) {
      this.#link.leave();
    } else {
      this.#dialAfter(0); // only a connection can give up the seat
    }
  }

  #dial(): void {
    const { guest, args, maxBytes, caFile } = this.#options;
    const protocol = { t: "hello", v: 1, encoding: "packed", features: FEATURES };
    const hello = { ...protocol, token: this.token, guest, args };
    this.#link = new Link({
      url: this.#route.url,
      hello: pack({ ...hello, ...this.#target, ...this.#route.detour, resume: this.#secret }),
      maxBytes: maxBytes ?? DEFAULT_MAX_BYTES,
      caFile,
      silenceTimeoutMs: () => this.#allowedSilenceMs(),
      onMessage: (message, size) => this.#receive(message, size),
      onRoundTrip: (ms) => this.#listener.onRoundTrip(ms),
      onEnd: (error, wasSilent = false) => this.#recover(error, wasSilent),
    });
    if (this.#leaving) {
      this.#link.leave();
    }
  }

  #allowedSilenceMs(): number {
    const { hasChoice } = this.#route;
    const { silenceTimeoutMs = hasChoice ? CLUSTER_SILENCE_MS : LONE_SILENCE_MS } = this.#options;
    // A frozen node still accepts connections, and must not hold up the round.
    const isInRound = hasChoice && !this.#welcomed;
    return isInRound ? Math.min(silenceTimeoutMs, this.#answerTimeoutMs) : silenceTimeoutMs;
  }

  #dialAfter(delayMs: number): void {
    if (this.#leaving && this.#secret === undefined) {
      this.#end(undefined);
      return;
    }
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
    } else if (message.t === "redirect" && message.moved === true) {
      this.#beMoved(message);
    } else if (message.t === "redirect") {
      this.#beSentAway(message);
    } else if (message.t === "ack") {
      this.#requests.acknowledge(message);
    } else if (message.t === "welcome" && this.#leaving) {
      this.#end(undefined); // it came back only to say bye
      return;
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
    this.#target = { world: asText(welcome.world, "a world") };
    this.#route.arrive(welcome.nodes);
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

  #beMoved(redirect: Message): void {
    if (++this.#moveCount > MAX_REDIRECTS) {
      // Nodes may disagree for a moment about where a world is, so this fault is transient.
      throw new OrreryError("unreachable", `more than ${MAX_REDIRECTS} redirects in a row`);
    }
    this.#route.move(redirect);
    this.#dialAfter(0);
  }

  #beSentAway({ url, world }: Message): void {
    if (++this.#redirectCount > MAX_REDIRECTS) {
      throw malformed(`more than ${MAX_REDIRECTS} redirects in a row`);
    }
    this.#route.sendAway(url);
    const error = new OrreryError("redirected", "the client was sent elsewhere before the ack");
    const named = world === undefined ? undefined : asText(world, "a world");
    // A client that is redirected before its welcome still wants the world that it asked for.
    const keepsTarget = named === undefined && !this.#welcomed;
    this.#startOver(keepsTarget ? this.#target : { world: named }, error);
  }

  #startOver({ world, match }: Target, error: OrreryError): void {
    if (this.#secret !== undefined && !this.#leaving) {
      this.#requests.abandon(error);
    }
    this.#target = { world, match };
    this.#secret = undefined;
    this.#dialAfter(0);
  }

  /** A first connection that fails is most likely a wrong address, and is reported at once. */
  #isFirstFailure({ code }: OrreryError): boolean {
    return !this.#everWelcomed && !this.#outage && !this.#route.detour && code !== "shutting_down";
  }

  #recover(error: OrreryError, wasSilent: boolean): void {
    const { rejoin = true, reconnectTimeoutMs = 30_000 } = this.#options;
    const isFirstFailure = this.#isFirstFailure(error);
    const hasExpired = error.code === "unauthorized" && this.#welcomed; // there may be a newer token
    const outage = (this.#outage ??= new Outage());
    if (this.#leaving || this.#finished) {
      this.#end(undefined);
    } else if (isFirstFailure || reconnectTimeoutMs === 0) {
      this.#end(error);
    } else if (LOST_SEATS.has(error.code) && rejoin && this.#secret !== undefined) {
      this.#route.returnToStart();
      this.#startOver(this.#options, error);
    } else if (outage.ageMs > reconnectTimeoutMs) {
      const goal = this.#secret === undefined ? "connect" : "resume";
      const message = `could not ${goal} within ${reconnectTimeoutMs} ms: ${error.message}`;
      this.#end(new OrreryError(error.code, message));
    } else if (PASSING_FAULTS.has(error.code) || hasExpired) {
      this.#answerTimeoutMs *= wasSilent && !this.#welcomed ? 2 : 1; // it may only be slow
      this.#moveCount = 0;
      this.#route.advance();
      this.#dialAfter(outage.nextDelayMs());
    } else {
      this.#end(error);
    }
  }

  #end(error: OrreryError | undefined): void {
    this.#ending = error ?? new OrreryError("closed", "the client was closed");
    clearTimeout(this.#goodbyeTimer);
    this.#outage?.end();
    this.#link?.leave();
    this.#hangUp();
    this.#requests.abandon(this.#ending);
    this.#listener.onEnd(error);
  }
}
