"""The secretary against CartPole-v1, and how it scales with n."""

import tracemalloc

import gymnasium as gym

from benchmarks.timing import ActionMaker, against_cartpole, coin_flips, rates, single_workload

ENV_ID = "PosetSecretary-v0"
K = 10


def accepting(chance: float) -> ActionMaker:
    return lambda rng, shape: (rng.random(shape) < chance).astype(int)


def peak_bytes(scenario: str, n: int) -> int:
    tracemalloc.start()
    gym.make(ENV_ID, scenario=scenario, n=n, reveal=()).reset(seed=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main() -> None:
    against_cartpole("secretary/interval", ENV_ID, accepting(K / 200), vector=False)
    against_cartpole("secretary/interval, coin flips", ENV_ID, coin_flips, vector=False)
    roles = [(2, 0.8), (4, 0.15), (4, 0.1)]
    against_cartpole("secretary/interval, roles", ENV_ID, accepting(K / 200), vector=False, roles=roles)
    for scenario in ("interval", "total", "group", "admissions"):
        label = f"secretary/{scenario}, reveal=()"
        against_cartpole(label, ENV_ID, accepting(K / 200), vector=True, scenario=scenario, reveal=())
    print("From n = 1,000 to n = 100,000, with reveal=() and resets included:")
    for scenario in ("total", "group", "interval"):
        workloads = [
            single_workload(ENV_ID, accepting(K / n), 100_000, scenario=scenario, n=n, reveal=())
            for n in (1_000, 100_000)
        ]
        small, large = rates(workloads, repeats=3)
        memory = [peak_bytes(scenario, n) / n for n in (1_000, 100_000)]
        print(
            f"{scenario:<9} a step costs {small / large:.2f}x; "
            f"peak memory per candidate goes from {memory[0]:.0f} to {memory[1]:.0f} bytes"
        )
