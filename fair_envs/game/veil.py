"""The learner's view under ``known_target=False``. The game runs as ever, and this hides what depends on the law."""

import numpy as np

from fair_envs.core.compiled import lean_kernel
from fair_envs.core.state import Records


@lean_kernel
def show_observations(
    actions: np.ndarray,
    episodes: Records,
    terms: Records,
    veils: Records,
    unweighted: Records,
    full_observations: np.ndarray,
    observations: np.ndarray,
) -> None:
    """The payoff and its mean lose their weights, and the excess is 0."""
    contexts, width = terms.shape[1], unweighted.shape[1]
    for row in range(len(episodes)):
        episode, veil = episodes[row], veils[row]
        if veil.clock == episode.clock:
            continue
        veil.clock = episode.clock
        for coordinate in unweighted[row]:
            coordinate.payoff = 0
        for term in terms[min(row, len(terms) - 1), episode.last_context, int(episode.last_group > 0), actions[row]]:
            unweighted[row, term.coordinate].payoff = term.if_one if episode.last_outcome else term.if_zero
        for index in range(observations.shape[1]):
            observations[row, index] = full_observations[row, index]
        for index, coordinate in enumerate(unweighted[row]):
            coordinate.total += coordinate.payoff
            observations[row, contexts + 1 + index] = min(1.0, max(-1.0, coordinate.total * veil.scale / veil.clock))
            observations[row, contexts + 1 + width + index] = 0


@lean_kernel
def show_scores(episodes: Records, blocks: Records, veils: Records, costs: np.ndarray) -> None:
    """Nothing, until the last step tells all."""
    for row in range(len(episodes)):
        episode, veil = episodes[row], veils[row]
        if episode.clock == episode.horizon:
            veil.distance, veil.reward = episode.distance, 0.0 - episode.clock * episode.distance
            for index, block in enumerate(blocks[row]):
                costs[row, index] = block.ledger - episode.clock * block.limit
        if veil.dense_reward:
            veil.reward = episode.reward
