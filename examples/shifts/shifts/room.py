from fair_envs.toolkit import Room

ROOM = Room(
    summary="share out shifts among workers of unknown skill",
    scenarios={"uniform": "each worker's chance of a good shift is uniform"},
    default_scenario="uniform",
    episodes=50,
    quick={"horizon": 24},
)
