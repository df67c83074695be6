"""A game as an environment of Gymnasium's or of PettingZoo's.

Each class takes the arguments of `orrery.Agents`. Here `observation` and `reward` may also be
functions of the Sim and the Player, and such an `observation` needs an `observation_space`.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space, concatenate, create_empty_array

from .errors import OrreryError
from .local import arrays, checks
from .local.agents import ActionNumber, Agents
from .local.arrays import Array
from .local.player import Player
from .local.sim import Sim
from .options import FilePath

try:
    from pettingzoo import ParallelEnv as _ParallelBase
except ImportError:
    _ParallelBase = object

Space: TypeAlias = spaces.Space[Any]
Reader = Callable[[Sim, Player], Any]

_LARGEST = float(np.finfo(np.float32).max)


def _space_of(numbers: Sequence[ActionNumber]) -> Space:
    kinds = {number.is_float for number in numbers}
    if kinds == {True}:
        low, high = np.array([(number.low, number.high) for number in numbers], np.float32).T
        return spaces.Box(low, high)
    if kinds == {False}:
        counts = [int(number.high - number.low) + 1 for number in numbers]
        return spaces.Discrete(counts[0]) if len(counts) == 1 else spaces.MultiDiscrete(counts)
    fields = dict.fromkeys(number.field for number in numbers)
    return spaces.Dict(
        [(field, _space_of([one for one in numbers if one.field == field])) for field in fields]
    )


def _as_numbers(name: str, space: Space, action: Any, worlds: tuple[int, ...] = ()) -> Array:
    """An action of the space, or one for each world, with its numbers on the last axis."""
    if isinstance(space, spaces.Dict):
        if set(checks.mapping(name, action)) != set(space):
            raise ValueError(f"{name} must have the keys {list(space)}, not {list(action or ())}")
        parts = [_as_numbers(f"{name}[{key!r}]", space[key], action[key], worlds) for key in space]
        return np.concatenate(parts, axis=-1)
    numbers = arrays.as_numbers(name, action)
    shape = worlds + (space.shape or ())
    if numbers.shape != shape:
        raise ValueError(f"{name} must have the shape {shape}, not {numbers.shape}")
    return numbers if space.shape else numbers[..., None]


class _Game:
    """What the three interfaces share: the agents, their spaces, and the caller's functions."""

    def __init__(
        self,
        game: FilePath,
        observation: str | Sequence[str] | Reader = "Observation",
        reward: str | Reader | None = "Reward",
        observation_space: Space | None = None,
        **options: Any,
    ) -> None:
        if callable(observation) and observation_space is None:
            raise ValueError("an observation that is a function needs an observation_space")
        self._observe = observation if callable(observation) else None
        self._reward = reward if callable(reward) else None
        self.agents = Agents(
            game,
            observation=() if callable(observation) else observation,
            reward=None if callable(reward) else reward,
            **options,
        )
        shape = (self.agents.observation_size,)
        if observation_space is None:
            observation_space = spaces.Box(-_LARGEST, _LARGEST, shape)
        elif not self._observe and observation_space.shape != shape:
            raise ValueError(
                f"observation_space has the shape {observation_space.shape}, and the game's {shape}"
            )
        self.observation_space = observation_space
        self.has_own_observations = self._observe is not None
        self.has_own_rewards = self._reward is not None

    def action_space(self) -> Space:
        return _space_of(self.agents.action)

    def _call(self, function: Reader, world: int, agent: int) -> Any:
        sim = self.agents.sims[world]
        return function(sim, Player(sim._handle, agent + 1))

    def observation(self, read: Array, world: int, agent: int) -> Any:
        return self._call(self._observe, world, agent) if self._observe else read[world, agent]

    def reward(self, read: Array, world: int, agent: int) -> float:
        return float(self._call(self._reward, world, agent) if self._reward else read[world, agent])

    def reset(self, seed: Any, options: Mapping[str, Any] | None) -> Array:
        """The option "params" changes parameters, from this episode on."""
        if params := checks.mapping("options", options).get("params"):
            for sim in self.agents.sims:
                sim.reset(params=params)
        return self.agents.reset(seed)


def _check_render_mode(render_mode: str | None) -> None:
    if render_mode is not None:
        raise ValueError(f"there is no render_mode {render_mode!r}: record the Sim, and replay it")


def _no_episode() -> OrreryError:
    return OrreryError("misuse", "no episode is under way: reset first")


class Env(gymnasium.Env[Any, Any]):
    """One agent in one world, which is `sim`."""

    def __init__(self, game: FilePath, *, render_mode: str | None = None, **options: Any) -> None:
        _check_render_mode(render_mode)
        self._game = _Game(game, agents=1, worlds=1, **options)
        self._is_over = True
        self.sim = self._game.agents.sims[0]
        self.observation_space = self._game.observation_space
        self.action_space = self._game.action_space()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """The world's seed is the one given, and else is drawn from `np_random`."""
        super().reset(seed=seed)
        drawn = int(self.np_random.integers(2**53)) if seed is None else seed
        observations = self._game.reset(drawn, options)
        self._is_over = False
        return self._game.observation(observations, 0, 0), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._is_over:
            raise _no_episode()
        game = self._game
        numbers = _as_numbers("action", self.action_space, action)
        observations, rewards, terminated, truncated = game.agents.step(numbers[None, None])
        ends = terminated.item(), truncated.item()
        self._is_over = any(ends)
        return game.observation(observations, 0, 0), game.reward(rewards, 0, 0), *ends, {}

    def close(self) -> None:
        self._game.agents.close()


class VectorEnv(gymnasium.vector.VectorEnv[Any, Any, Any]):
    """One agent in each of `num_envs` worlds, which are `sims` and step on all cores."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self, game: FilePath, num_envs: int = 1, *, render_mode: str | None = None, **options: Any
    ) -> None:
        _check_render_mode(render_mode)
        self._game = _Game(game, agents=1, worlds=num_envs, **options)
        self.sims = self._game.agents.sims
        self.num_envs = len(self.sims)
        self._is_over = np.zeros(self.num_envs, np.bool_)
        self.single_observation_space = self._game.observation_space
        self.single_action_space = self._game.action_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def _observations(self, read: Array) -> Any:
        if not self._game.has_own_observations:
            return read[:, 0]
        space = self.single_observation_space
        each = [self._game.observation(read, world, 0) for world in range(self.num_envs)]
        return concatenate(space, each, create_empty_array(space, self.num_envs))

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """World i gets seed + i, or the i-th of a list, or else one drawn from `np_random`."""
        if "reset_mask" in checks.mapping("options", options):
            raise ValueError("there is no reset_mask: a world resets by itself, in its next step")
        super().reset(seed=seed if isinstance(seed, int) else None)
        seeds = self.np_random.integers(2**53, size=self.num_envs) if seed is None else seed
        self._is_over[:] = False
        return self._observations(self._game.reset(seeds, options)), {}

    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        game = self._game
        numbers = _as_numbers("actions", self.single_action_space, actions, (self.num_envs,))
        observations, rewards, terminated, truncated = game.agents.step(numbers[:, None])
        if game.has_own_rewards:
            for world in np.flatnonzero(~self._is_over):
                rewards[world] = game.reward(rewards, int(world), 0)
            self._is_over = (terminated | truncated)[:, 0]
        return (
            self._observations(observations),
            rewards[:, 0],
            terminated[:, 0],
            truncated[:, 0],
            {},
        )

    def close_extras(self, **options: Any) -> None:
        self._game.agents.close()


class ParallelEnv(_ParallelBase):
    """PettingZoo's parallel interface: "player_0", "player_1" and so on in one world, `sim`."""

    metadata: dict[str, Any] = {"name": "orrery", "render_modes": [], "is_parallelizable": True}
    render_mode = None

    def __init__(
        self, game: FilePath, agents: int = 2, *, render_mode: str | None = None, **options: Any
    ) -> None:
        _check_render_mode(render_mode)
        self._game = _Game(game, agents=agents, worlds=1, **options)
        self._places = {f"player_{place}": place for place in range(agents)}
        self._actions = np.zeros((1, agents, len(self._game.agents.action)))
        self._random = np.random.default_rng()
        self.sim = self._game.agents.sims[0]
        self.possible_agents = list(self._places)
        self.agents: list[str] = []
        self.observation_spaces = dict.fromkeys(self._places, self._game.observation_space)
        self.action_spaces = {agent: self._game.action_space() for agent in self._places}

    def observation_space(self, agent: str) -> Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space:
        return self.action_spaces[agent]

    @property
    def num_agents(self) -> int:
        return len(self.agents)

    @property
    def max_num_agents(self) -> int:
        return len(self.possible_agents)

    @property
    def unwrapped(self) -> "ParallelEnv":
        return self

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        read = self._game.reset(self._random.integers(2**53) if seed is None else seed, options)
        if seed is not None:
            self._random = np.random.default_rng(seed)
        self.agents = list(self._places)
        seen = {agent: self._game.observation(read, 0, at) for agent, at in self._places.items()}
        return seen, {agent: {} for agent in self.agents}

    def step(self, actions: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
        """Takes an action for each of `agents`. One that has ended may have one too."""
        if not self.agents:
            raise _no_episode()
        for agent in checks.mapping("actions", actions).keys() - self._places.keys():
            raise ValueError(f"actions has {agent!r}, which is none of {self.possible_agents}")
        playing = [(agent, self._places[agent]) for agent in self.agents]
        for agent, at in playing:
            if agent not in actions:
                raise ValueError(f"actions lacks {agent!r}")
            self._actions[0, at] = _as_numbers(agent, self.action_spaces[agent], actions[agent])
        game = self._game
        try:
            observations, rewards, *ends = game.agents.step(self._actions)
        finally:
            self._actions.fill(0)
        terminated, truncated = (end[0].tolist() for end in ends)
        self.agents = [agent for agent, at in playing if not (terminated[at] or truncated[at])]
        return (
            {agent: game.observation(observations, 0, at) for agent, at in playing},
            {agent: game.reward(rewards, 0, at) for agent, at in playing},
            {agent: terminated[at] for agent, at in playing},
            {agent: truncated[at] for agent, at in playing},
            {agent: {} for agent, _ in playing},
        )

    def close(self) -> None:
        self._game.agents.close()
