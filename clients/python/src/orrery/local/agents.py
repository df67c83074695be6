"""Players that learn, in many worlds: one call takes all their actions and gives what they see."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from ..options import FilePath
from . import arrays, checks, native
from .arrays import Array
from .batch import Batch
from .checks import MAX_SEED, MAX_TICKS, Params
from .sim import Sim

MAX_WORLDS = 1 << 16


class ActionNumber(NamedTuple):
    """A float is clamped to its bounds. Any other number is a choice: 0 stands for `low`."""

    field: str
    is_float: bool
    low: float
    high: float


def _names(name: str, given: object) -> list[str]:
    names = [given] if isinstance(given, str) else given
    if not isinstance(names, Sequence):
        raise checks.wrong_type(name, "a component's name or a list of them", given)
    return [checks.text(f"a name in {name}", one) for one in names]


class Agents:
    """Each episode is a new world, which `agents` players join in its first tick.

    Arrays are indexed by [world, agent]. A world whose episode has ended spends its next step on
    starting another, and ignores that step's actions.
    """

    def __init__(
        self,
        game: FilePath,
        *,
        observation: str | Sequence[str] = "Observation",
        reward: str | None = "Reward",
        done: str | None = None,
        command: str | None = None,
        agents: int = 1,
        worlds: int = 1,
        max_steps: int | None = None,
        ticks_per_step: int = 1,
        params: Params | None = None,
        join_args: Mapping[str, Any] | None = None,
        rate: float = 30,
        threads: int | None = None,
        interpret: bool = False,
    ) -> None:
        request = {
            "do": "agents",
            "observation": _names("observation", observation),
            "reward": checks.optional_text("reward", reward),
            "done": checks.optional_text("done", done),
            "command": checks.optional_text("command", command),
            "count": checks.integer("agents", agents, 1, 4096),
            "max_steps": checks.optional_integer("max_steps", max_steps, 1, MAX_TICKS),
            "ticks_a_step": checks.integer("ticks_per_step", ticks_per_step, 1, 1024),
            "join": checks.mapping("join_args", join_args),
        }
        worlds = checks.integer("worlds", worlds, 1, MAX_WORLDS)
        first = Sim(game, params=params, rate=rate, interpret=interpret)
        self.sims = Batch([first, *(first.new() for _ in range(1, worlds))], threads=threads)
        for sim in self.sims:
            spaces = sim._handle.ask(request)
        self.action = tuple(ActionNumber(*number) for number in spaces["action"])
        self.observation_size = int(spaces["observation_size"])
        self._step = _Step(self.sims, int(agents), len(self.action), self.observation_size)
        self._step.seeds[:] = np.arange(1, worlds + 1)
        self.shape = self._step.rewards.shape

    def reset(self, seed: int | Sequence[int] | None = None) -> Array:
        """Returns the observations. World i gets seed + i, or the i-th of a list of seeds."""
        step = self._step
        count = len(step.seeds)
        if isinstance(seed, (Sequence, np.ndarray)):
            if len(seed) != count:
                raise ValueError(f"seed has {len(seed)} items, for {count} worlds")
            step.seeds[:] = [checks.integer("a seed", one, 0, MAX_SEED) for one in seed]
        elif seed is not None:
            first = checks.integer("seed", seed, 0, MAX_SEED - count + 1)
            step.seeds[:] = list(range(first, first + count))
        step.is_over[:] = True
        step.run()
        return step.observations.copy()

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array]:
        """Returns the observations, the rewards, and who is terminated and who truncated."""
        step = self._step
        given = arrays.as_numbers("actions", actions)
        if given.shape != step.actions.shape and (*given.shape, 1) != step.actions.shape:
            raise ValueError(f"actions must have the shape {step.actions.shape}, not {given.shape}")
        step.actions[...] = given.reshape(step.actions.shape)
        step.run()
        copies = step.observations.copy(), step.rewards.copy()
        return *copies, step.terminated.copy(), step.truncated.copy()

    def close(self) -> None:
        self.sims.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: Any) -> None:
        self.close()


class _Step:
    """The memory that the library reads and writes in a step. None of it is handed out."""

    def __init__(self, sims: Batch, agents: int, action_size: int, observation_size: int) -> None:
        shape = len(sims), agents
        self.is_over = np.zeros(len(sims), np.bool_)
        self.seeds = np.zeros(len(sims), np.uint64)
        self.actions = np.zeros((*shape, action_size), np.float64)
        self.observations = np.zeros((*shape, observation_size), np.float32)
        self.rewards = np.zeros(shape, np.float64)
        self.terminated = np.zeros(shape, np.bool_)
        self.truncated = np.zeros(shape, np.bool_)
        self._handles = [sim._handle for sim in sims]
        self._threads = sims._threads
        worlds = native.Worlds(native.pointers_to(self._handles), None, len(sims))
        self._native = native.AgentStep(worlds, agents, action_size, observation_size)
        for name, array in vars(self).items():
            if isinstance(array, np.ndarray):
                setattr(self._native, name, array.ctypes.data)
        self._batch = self._native.batch
        self._run = native.library().orr_step_agents

    def run(self) -> None:
        self._batch.threads = self._threads.current()
        if not self._run(self._native):
            raise self._batch.exception()
