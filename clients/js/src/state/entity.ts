import type { AnyGame, ComponentName, Game } from "../game.js";

/** One object stands for an entity for as long as it is in the replica, across snapshots too. */
export interface Entity<G extends Game = AnyGame> {
  readonly id: number;
  /** False once it has been removed. It then keeps its last values. */
  readonly present: boolean;
  has(component: ComponentName<G>): boolean;
  /** The value as it is now, which later ticks leave alone. */
  get<Name extends ComponentName<G>>(component: Name): Readonly<G["components"][Name]> | undefined;
  /** Every component that it has, by name. */
  components(): Readonly<Partial<G["components"]>>;
}
