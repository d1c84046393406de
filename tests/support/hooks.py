"""Task files for a rollout, and what its output says of them."""

import re


def add_hooks(fleet, **more):
    """Each hook prints its name and host, then runs any further task. The paths are relative."""
    for hook in ("before", "verify", "after"):
        tasks = [{"debug": {"msg": f"hook {hook} {{{{ inventory_hostname }}}}"}}, *filter(None, [more.get(hook)])]
        fleet.write(f"hooks/{hook}.yml", tasks)
        fleet.vars[f"rollout_{hook}_tasks"] = f"hooks/{hook}.yml"


def hooks_run(output):
    """Such as ["before a b", "verify a"]: one entry for each task that ran."""
    tasks = (re.findall(r'"msg": "hook (\w+) (\w+)"', task) for task in output.split("\nTASK ["))
    return [" ".join([found[0][0], *sorted(host for _hook, host in found)]) for found in tasks if found]


def unreachable_variables(fleet):
    """Those of a connection that fails."""
    fleet.add_unreachable("template")
    return fleet.host_vars.pop("template")
