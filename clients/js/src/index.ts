export {
  Client,
  type ClientEvents,
  connect,
  type Edit,
  type QueryResult,
  type Status,
} from "./client.js";
export { OrreryError } from "./errors.js";
export type { AnyGame, Component, Fields, Game, Pair, Value } from "./game.js";
export type { Clock } from "./motion/clock.js";
export type { Interpolation, InterpolationOptions } from "./motion/interpolation.js";
export type { Prediction, PredictionOptions, Step } from "./motion/prediction.js";
export type { Options } from "./session/options.js";
export { listWorlds, type WorldListing } from "./session/worlds.js";
export { Decoder, type Frame } from "./state/decoder.js";
export type { Entity } from "./state/entity.js";
export type { Replica } from "./state/replica.js";
export type { ComponentType, Field, Limits, Scalar, Schema } from "./state/schema.js";
export type { Watcher } from "./state/watchers.js";
