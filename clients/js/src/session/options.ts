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
