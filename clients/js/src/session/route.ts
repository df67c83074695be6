// Where to connect next. After a failure a client goes round its stops: the address that it was
// given, the nodes that the last welcome named, and the node that sent that welcome. A `moved`
// redirect is a detour from the round, and is forgotten if it fails.
import { malformed } from "../errors.js";
import { asText, type Message } from "../wire.js";
import { socketUrl } from "./urls.js";

const MAX_NODES = 64; // of a welcome's; the rest are still reached by redirects

export class Route {
  readonly #start: string;
  #url: string;
  #stops: string[];
  #index = 0;
  #detour: Message | undefined;

  constructor(url: URL) {
    this.#start = this.#url = url.href;
    this.#stops = [url.href];
  }

  get url(): URL {
    return new URL(this.#url);
  }

  /** What it changes in the hello. */
  get detour(): Message | undefined {
    return this.#detour;
  }

  get hasChoice(): boolean {
    return this.#stops.length > 1 || this.#detour !== undefined;
  }

  sendAway(url: unknown): void {
    this.#detour = undefined;
    if (url !== undefined) {
      this.#stops = [this.#read(url)];
      this.#stopAt(0);
    }
  }

  /** For a new session. The nodes are kept if they are those of the start, which may be down. */
  returnToStart(): void {
    this.#stops = this.#stops[0] === this.#start ? this.#stops : [this.#start];
    this.#stopAt(0);
  }

  move({ url, world, ticket }: Message): void {
    this.#url = this.#read(url);
    const wish = world === undefined ? {} : { world: asText(world, "a world"), match: undefined };
    this.#detour = { ...this.#detour, ...wish, ticket };
  }

  advance(): void {
    const stops = this.#stops;
    const hasJustFailed = stops[(this.#index + 1) % stops.length] === this.#url;
    this.#stopAt((this.#index + (hasJustFailed ? 2 : 1)) % stops.length);
  }

  arrive(nodes: unknown): void {
    const named = Array.isArray(nodes) ? nodes.slice(0, MAX_NODES) : [];
    const usable = named.flatMap((url) => {
      try {
        return [this.#read(url)];
      } catch {
        return [];
      }
    });
    this.#stops = [...new Set([this.#stops[0], ...usable, this.#url])];
    this.#stopAt(this.#stops.indexOf(this.#url));
  }

  #stopAt(index: number): void {
    this.#index = index;
    this.#url = this.#stops[index];
    this.#detour = undefined;
  }

  #read(text: unknown): string {
    const url = socketUrl(asText(text, "a URL"));
    if (this.url.protocol === "wss:" && url.protocol !== "wss:") {
      throw malformed("a redirect away from TLS, which would expose the token");
    }
    return url.href;
  }
}
