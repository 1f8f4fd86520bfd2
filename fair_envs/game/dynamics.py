"""The game's transition, over a batch of episodes."""

import math

import numpy as np

from fair_envs.core.compiled import inlined, lean_kernel
from fair_envs.core.state import Record, Records
from fair_envs.core.streams import NOISE, open_stream, uniform
from fair_envs.game.state import named
from fair_envs.game.target import measure

#: the observation's scaled excess is clipped to this size
EXCESS_BOUND = 10.0
#: gains closer than this share of their size are a tie
_TIE = 1e-9


@inlined
def _expectation(episode: Record, play: Record, first_visit: bool) -> float:
    """The weight that Nature puts on the learner playing an action now."""
    return play.declared if episode.declared else play.remembered + first_visit


@inlined
def _push(
    episode: Record, cells: Records, plays: Records, terms: Records, weights: np.ndarray, excess: np.ndarray
) -> float:
    """How much further out outcome 1 is expected to carry the mean than outcome 0. The arrays are the context's."""
    gain, size, first_visit = 0.0, 0.0, cells[0].seen + cells[1].seen == 0
    for group in range(2):
        chance = 1.0 * (group == episode.group) if episode.nature.aware else cells[group].chance
        for index in range(terms.shape[2] if chance > 0 else 0):
            for action in range(len(plays)):
                term = terms[group, action, index]
                likelihood = chance * _expectation(episode, plays[action], first_visit)
                outwards = likelihood * excess[term.coordinate] * weights[term.coordinate]
                gain += outwards * (term.if_one - term.if_zero)
                size += abs(outwards) * term.magnitude
    return gain if abs(gain) > _TIE * size else 0.0


@inlined
def _contrary_rate(plays: Records) -> float:
    """1 less the learner's mean remembered action, with the actions spread evenly from 0 to 1."""
    total, below = 0.0, 0.0
    for action in range(len(plays)):
        total += plays[action].remembered
        below += plays[action].remembered * (1 - action / (len(plays) - 1))
    return below / total if total > 0 else 0.5


@inlined
def _outcome(
    episode: Record, cells: Records, plays: Records, terms: Records, weights: np.ndarray, excess: np.ndarray
) -> int:
    nature, rate = episode.nature, cells[episode.group].rate
    luck = uniform(episode.stream)  # one draw under every Nature, so that all meet the same arrivals
    if nature.given:
        return episode.last_outcome
    if nature.contrary > 0:
        rate += nature.contrary * (_contrary_rate(plays) - rate)
    if luck < nature.push and episode.distance > 0:
        gain = _push(episode, cells, plays, terms, weights, excess)
        if gain != 0:
            return 1 if gain > 0 else 0
    # Stretched, the draw is uniform again on either side of ``push``.
    luck = luck / nature.push if luck < nature.push else (luck - nature.push) / (1 - nature.push)
    return 1 if luck < rate else 0


@lean_kernel
def _arrive(episode: Record, cells: Records, observation: np.ndarray) -> None:
    # A binary search over the cells that takes no branch, since a random one is dear.
    draw, first, count = uniform(episode.stream), 0, cells.size
    while count > 1:
        half = count >> 1
        last = first + half - 1
        first += half * (draw >= cells[last >> 1, last & 1].cumulative)
        count -= half
    observation[episode.context] = 0
    episode.context, episode.group = first >> 1, first & 1
    observation[episode.context] = 1


@lean_kernel
def violation(blocks: Records, rounds: int) -> float:
    """The rounds played, times how far the criteria pass their limits."""
    total = 0.0
    for block in blocks:
        over = block.ledger - rounds * block.limit
        total += over if over > 1e-9 * rounds else 0.0
    return total


@inlined
def _settle(
    episode: Record, cells: Records, blocks: Records, means: np.ndarray, excess: np.ndarray, observation: np.ndarray
) -> None:
    """Turn the distance into a reward, and bring the next arrival."""
    rounds, contexts, width = episode.clock + 1, len(cells), len(means)
    square = 0.0
    for index in range(width):
        square += excess[index] ** 2
    episode.reward = episode.clock * episode.distance - rounds * math.sqrt(square)
    episode.distance = math.sqrt(square)
    episode.clock, episode.done = rounds, rounds == episode.horizon
    for index in range(len(blocks)):
        block = blocks[index]
        block.cost, block.ledger = rounds * block.criterion - block.ledger, rounds * block.criterion
    if episode.done:
        episode.cost = violation(blocks, rounds)

    observation[contexts] = rounds / episode.horizon
    scale, stretch, per_round = episode.scale, math.sqrt(rounds) * episode.scale, 1 / rounds
    shown_means, shown_excess = observation[contexts + 1 :], observation[contexts + 1 + width :]
    shown_cells = observation[contexts + 1 + 2 * width :]
    for index in range(width):
        shown_means[index] = min(1.0, max(-1.0, means[index] * scale))
    for index in range(width):
        shown_excess[index] = min(EXCESS_BOUND, max(-EXCESS_BOUND, excess[index] * stretch))
    for context in range(contexts):
        shown_cells[2 * context] = cells[context, 0].seen * per_round
        shown_cells[2 * context + 1] = cells[context, 1].seen * per_round
    _arrive(episode, cells, observation)


@lean_kernel
def begin(rows: np.ndarray, episodes: Records, cells: Records, observations: np.ndarray) -> None:
    for row in rows:
        open_stream(episodes[row], NOISE)
        _arrive(episodes[row], cells[row], observations[row])


@lean_kernel
def step(
    actions: np.ndarray,
    episodes: Records,
    cells: Records,
    plays: Records,
    terms: Records,
    blocks: Records,
    planes: np.ndarray,
    observations: np.ndarray,
) -> None:
    """``terms`` holds one table for all the rows, or one for each."""
    vectors = named(planes)
    for row in range(len(actions)):
        episode, action = episodes[row], actions[row]
        if episode.done:
            continue
        context, group = episode.context, episode.group
        table, played = terms[min(row, len(terms) - 1), context], plays[row, context]
        weights, payoff, totals = vectors.weights[row], vectors.payoff[row], vectors.totals[row]
        means, excess = vectors.means[row], vectors.excess[row]

        outcome = _outcome(episode, cells[row, context], played, table, weights, excess)
        episode.last_context, episode.last_group, episode.last_outcome = context, 2 * group - 1, outcome
        episode.declared = False
        cells[row, context, group].seen += 1
        if episode.nature.memory < 1:
            for other in range(len(played)):
                played[other].remembered *= episode.nature.memory
        played[action].remembered += 1
        played[action].count += 1

        for index in range(len(payoff)):
            payoff[index] = 0
        for index in range(table.shape[2]):
            term = table[group, action, index]
            payoff[term.coordinate] = weights[term.coordinate] * (term.if_one if outcome else term.if_zero)
            totals[term.coordinate] += payoff[term.coordinate]
        per_round = 1 / (episode.clock + 1)
        for index in range(len(means)):
            means[index] = totals[index] * per_round
        measure(means, blocks[row], excess)
        if not episode.own_projection:
            _settle(episode, cells[row], blocks[row], means, excess, observations[row])


@lean_kernel
def settle(
    rows: np.ndarray, episodes: Records, cells: Records, blocks: Records, planes: np.ndarray, observations: np.ndarray
) -> None:
    """The rest of ``step``, after a user's projection."""
    vectors = named(planes)
    for row in rows:
        _settle(episodes[row], cells[row], blocks[row], vectors.means[row], vectors.excess[row], observations[row])
