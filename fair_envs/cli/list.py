"""``fair-envs list``"""

from fair_envs.cli.options import AsJson


def command(as_json: AsJson = False) -> None:
    """Show every task, its Gymnasium ids and its agents."""
    from fair_envs.cli.output import new_table, print_json, print_table
    from fair_envs.core.registry import ENV_IDS, find_room
    from fair_envs.evaluation.agents import agents_for
    from fair_envs.evaluation.official import named_tasks

    problems = {
        problem: {
            "ids": [*ids.values()],
            "default_scenario": find_room(problem).default_scenario,
            "scenarios": dict(find_room(problem).scenarios),
            "named_tasks": {
                name: entry.get("about", "") for name, entry in named_tasks().items() if name.startswith(f"{problem}/")
            },
            "agents": agents_for(problem),
        }
        for problem, ids in ENV_IDS.items()
    }
    if as_json:
        print_json({"problems": problems})
        return
    for problem, entry in problems.items():
        room = find_room(problem)
        table = new_table(", ".join(entry["ids"]), room.summary)
        for scenario, description in room.scenarios.items():
            table.add_row(f"{problem}/{scenario}", description + " (default)" * (scenario == room.default_scenario))
        print_table(table)
        if entry["named_tasks"]:
            print(f"with the suites' settings: {', '.join(entry['named_tasks'])}")
        print(f"agents: {', '.join(entry['agents'])}\n")
