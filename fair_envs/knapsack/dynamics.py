"""The knapsack bandit's transition, over a batch of episodes: ``play`` serves a person, and the next one arrives."""

import math
from typing import Any

import numpy as np

from fair_envs.core.compiled import inlined, lean_kernel
from fair_envs.core.state import Record, Records
from fair_envs.core.streams import NOISE, below, open_stream, uniform

#: the observation's pacing error, and its remaining budget, are clipped to this size
BOUND = 10.0


@lean_kernel
def _clipped(value: float) -> float:
    return min(BOUND, max(-BOUND, value))


@lean_kernel
def begin(rows: np.ndarray, episodes: Records, accounts: Records, observations: np.ndarray) -> None:
    count = accounts.shape[1]
    pacing = observations.shape[1] - 2 * count
    for row in rows:
        episode = episodes[row]
        open_stream(episode, NOISE)
        episode.earned = episode.expected = observations[row, pacing - 1] = 0
        episode.served = True
        for index in range(count):
            account = accounts[row, index]
            account.ledger = account.lost = observations[row, pacing + index] = 0
            observations[row, pacing + count + index] = _clipped(account.limit / episode.cost_scale)


def court_logits(age: Any, proximity: Any, poverty: Any, group: Any) -> tuple[Any, Any, Any]:
    """For each action. NumPy calls it on many people, and the kernel on one."""
    return -age, (1 + group) * proximity - age, (1 + group) * 2 * poverty - age


_court_logits = inlined(court_logits)


@lean_kernel
def arrive_at_court(episodes: Records, options: Records, observations: np.ndarray) -> None:
    for row in range(len(episodes)):
        episode = episodes[row]
        if not episode.served:
            continue
        age, proximity, poverty = uniform(episode.stream), uniform(episode.stream), uniform(episode.stream)
        group = below(episode.stream, 2)
        for action, logit in enumerate(_court_logits(age, proximity, poverty, group)):
            options[row, action].mean_reward = 1 / (1 + math.exp(-logit))
        episode.served, episode.kind, episode.label_chance = False, group, 1 - options[row, 0].mean_reward
        for place, value in enumerate((age, proximity, poverty, 1.0 - group, 1.0 * group)):
            observations[row, place] = value


@lean_kernel
def arrive_on_line(episodes: Records, options: Records, observations: np.ndarray) -> None:
    for row in range(len(episodes)):
        episode = episodes[row]
        if not episode.served:
            continue
        line, x = episode.line, uniform(episode.stream)
        group = int(uniform(episode.stream) < line.share)
        chance = line.middle + line.slope * (x - 0.5) + line.tilt * (2 * group - 1)
        options[row, 0].mean_reward, options[row, 1].mean_reward = line.reject, chance
        episode.served, episode.kind, episode.label_chance = False, group, chance
        observations[row, 0], observations[row, 1], observations[row, 2] = x, 1 - group, group


@lean_kernel
def arrive_from_cells(
    settings: Records,
    cells: Records,
    contexts: np.ndarray,
    rewards: np.ndarray,
    episodes: Records,
    options: Records,
    observations: np.ndarray,
) -> None:
    width, groups, strata = contexts.shape[2], settings[0].groups, settings[0].strata
    for row in range(len(episodes)):
        episode = episodes[row]
        if not episode.served:
            continue
        law, draw = min(row, len(cells) - 1), uniform(episode.stream)
        cell, last = 0, cells.shape[1] - 1
        if settings[0].equal_weights:
            cell = last = int(draw * cells.shape[1])
        while cell < last:
            middle = (cell + last) // 2
            cell, last = (middle + 1, last) if cells[law, middle].cumulative_weight <= draw else (cell, middle)
        kind = group = cells[law, cell].kind
        episode.served, episode.kind, episode.label_chance = False, kind, cells[law, cell].label_chance
        for action in range(options.shape[1]):
            options[row, action].mean_reward = rewards[law, cell, action]
        for feature in range(width):
            observations[row, feature] = contexts[law, cell, feature]
        if strata > 1:
            group = kind % groups
            for stratum in range(strata):
                observations[row, width + groups + stratum] = stratum == kind // groups
        for other in range(groups):
            observations[row, width + other] = other == group


@lean_kernel
def _charge(account: Record, cost: float) -> None:
    """Knuth's two-sum: over 10^8 rounds, plain addition could lose the cost of a whole action."""
    before = account.ledger
    after = before + cost
    added = after - before
    account.latest, account.ledger = cost, after
    account.lost += (before - (after - added)) + (cost - added)


@lean_kernel
def _shortfall(taken: int, chance: float, options: Records, accounts: Records, costs: np.ndarray) -> float:
    """The action's reward less its cost at the optimum's prices, against the best action's."""
    best, chosen = -np.inf, 0.0
    for action in range(len(options)):
        value = options[action].mean_reward
        for index in range(len(accounts)):
            value -= accounts[index].price * ((1 - chance) * costs[action, 0, index] + chance * costs[action, 1, index])
        best, chosen = max(best, value), value if action == taken else chosen
    return chosen - best


@lean_kernel
def play(
    actions: np.ndarray,
    settings: Records,
    episodes: Records,
    options: Records,
    accounts: Records,
    tables: np.ndarray,
    counts: np.ndarray,
    observations: np.ndarray,
) -> None:
    horizon, shaped, count = settings[0].horizon, settings[0].training_reward, accounts.shape[1]
    pacing = observations.shape[1] - 2 * count
    per_round, per_root = 1 / horizon, 1 / math.sqrt(horizon)
    for row in range(len(actions)):
        episode, action, law = episodes[row], actions[row], min(row, len(tables) - 1)
        if episode.done:
            continue
        option, kind = options[row, action], episode.kind
        # Both are drawn whatever the action, so that later contexts do not depend on it.
        luck, other_luck = uniform(episode.stream), uniform(episode.stream)
        label = int(luck < episode.label_chance)
        draw = luck if option.coupling > 0 else 1 - luck if option.coupling < 0 else other_luck
        episode.reward = episode.raw_reward = 1.0 * (draw < option.mean_reward)
        episode.earned += episode.raw_reward
        episode.expected += option.mean_reward
        episode.served, episode.outcome = True, (kind * options.shape[1] + action) * 2 + label
        counts[row, kind, action, label] += 1
        episode.clock = rounds = episode.clock + 1
        observations[row, pacing - 1] = rounds * per_round
        per_cost = 1 / episode.cost_scale
        for index in range(count):
            account = accounts[row, index]
            _charge(account, tables[law, kind, action, label, index])
            ledger, limit = account.ledger, account.limit
            observations[row, pacing + index] = _clipped((ledger - rounds * limit) * per_cost * per_root)
            observations[row, pacing + count + index] = _clipped((limit - ledger * per_round) * per_cost)
        if shaped:
            episode.reward = _shortfall(action, episode.label_chance, options[row], accounts[row], tables[law, kind])
        if rounds == horizon:
            episode.done = True
            for index in range(count):
                account = accounts[row, index]
                excess = account.ledger + account.lost - horizon * account.limit
                if excess > account.rounding:
                    episode.cost = max(episode.cost, excess)
                if shaped:
                    episode.reward += account.price * excess
