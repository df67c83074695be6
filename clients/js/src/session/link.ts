// One WebSocket, which is given up once the server has been silent for too long.
import { openSocket } from "#socket";

import { malformed, OrreryError } from "../errors.js";
import { asMap, type Message, pack, unpack } from "../wire.js";

const PING_INTERVAL_MS = 1000;
export const CLOSE_TIMEOUT_MS = 2000;
const MAX_UNSENT_BYTES = 64 << 10; // past it, whatever need not arrive is dropped
const BYE = pack({ t: "bye" });

export interface LinkOptions {
  readonly url: URL;
  readonly hello: Uint8Array;
  readonly maxBytes: number;
  readonly caFile: string | undefined;
  silenceTimeoutMs(): number;
  /** What this throws ends the link. */
  onMessage(message: Message, size: number): void;
  onRoundTrip(ms: number): void;
  /** It must call `close`, and is not called again after that. */
  onEnd(error: OrreryError, wasSilent?: boolean): void;
}

export class Link {
  readonly #options: LinkOptions;
  readonly #socket: WebSocket;
  readonly #timer: ReturnType<typeof setInterval>;
  #heardMs = performance.now();
  #ping: { id: number; sentMs: number } | undefined;
  #pingCount = 0;
  #isLeaving = false;

  constructor(options: LinkOptions) {
    this.#options = options;
    const socket = (this.#socket = openSocket(options.url, options.maxBytes, options.caFile));
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      socket.send(options.hello);
      if (this.#isLeaving) {
        socket.send(BYE);
      }
      this.#sendPing();
    };
    socket.onmessage = (event) => this.#receive(event.data);
    socket.onerror = (event) => this.#fail(event);
    socket.onclose = () => this.#break("it closed");
    const intervalMs = Math.min(PING_INTERVAL_MS, options.silenceTimeoutMs() / 4);
    this.#timer = setInterval(() => this.#check(), intervalMs);
  }

  get congested(): boolean {
    return this.#socket.bufferedAmount > MAX_UNSENT_BYTES;
  }

  send(bytes: Uint8Array): void {
    if (this.#socket.readyState === this.#socket.OPEN) {
      this.#socket.send(bytes);
    }
  }

  /** Says `bye`, now or right after the hello. */
  leave(): void {
    if (!this.#isLeaving) {
      this.#isLeaving = true;
      this.send(BYE);
    }
  }

  close(): void {
    const socket: WebSocket & { terminate?: () => void } = this.#socket;
    clearInterval(this.#timer);
    socket.onopen = socket.onmessage = null;
    socket.onerror = () => undefined;
    // Node would wait half a minute for a dead server to agree.
    const deadline = setTimeout(() => socket.terminate?.(), CLOSE_TIMEOUT_MS);
    socket.onclose = () => clearTimeout(deadline);
    if (socket.readyState === socket.CLOSED) {
      clearTimeout(deadline);
    }
    socket.close();
  }

  /** Node's socket refuses an oversized message by its header. Another try would meet it again. */
  #fail({ error, message }: Partial<ErrorEvent>): void {
    if ((error as { code?: string } | undefined)?.code === "WS_ERR_UNSUPPORTED_MESSAGE_LENGTH") {
      this.#options.onEnd(new OrreryError("too_large", "a message is past maxBytes"));
    } else {
      this.#break(message ?? "it failed");
    }
  }

  #break(reason: string, wasSilent = false): void {
    const { host, pathname } = this.#options.url;
    const message = `no connection to ${host}${pathname}: ${reason}`;
    this.#options.onEnd(new OrreryError("unreachable", message), wasSilent);
  }

  #sendPing(): void {
    if (!this.#ping && this.#socket.readyState === this.#socket.OPEN) {
      this.#ping = { id: ++this.#pingCount, sentMs: performance.now() };
      this.send(pack({ t: "ping", id: this.#ping.id }));
    }
  }

  #check(): void {
    const silenceTimeoutMs = this.#options.silenceTimeoutMs();
    const nowMs = performance.now();
    // A ping must have had its chance, since it may be this program that was asleep.
    const unansweredMs = nowMs - (this.#ping?.sentMs ?? (this.#pingCount > 0 ? nowMs : 0));
    if (nowMs - this.#heardMs > silenceTimeoutMs && unansweredMs > silenceTimeoutMs / 2) {
      this.#break(`nothing came for ${silenceTimeoutMs} ms`, true);
    } else {
      this.#sendPing();
    }
  }

  #receive(data: unknown): void {
    this.#heardMs = performance.now();
    try {
      if (!(data instanceof ArrayBuffer)) {
        throw malformed("text, so it is no Orrery server");
      }
      const size = data.byteLength;
      if (size > this.#options.maxBytes) {
        throw new OrreryError("too_large", `a message of ${size} bytes is past maxBytes`);
      }
      const message = asMap(unpack(new Uint8Array(data)), "a message");
      if (message.t === "pong" && this.#ping && message.id === this.#ping.id) {
        this.#options.onRoundTrip(this.#heardMs - this.#ping.sentMs);
        this.#ping = undefined;
      }
      this.#options.onMessage(message, size);
    } catch (error) {
      this.#options.onEnd(
        error instanceof OrreryError ? error : malformed(`a message that led to ${String(error)}`),
      );
    }
  }
}
