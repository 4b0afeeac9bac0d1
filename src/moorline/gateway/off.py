"""Where memory is off: by the policy, or by `moorline project off`."""

import os

from moorline.errors import Off
from moorline.gateway import identity, policy
from moorline.store.registry import Project, Registry


def switched_off(
    rules: policy.Policy, folder: str, root: str, project: Project | None
) -> Off | None:
    if not rules.enabled or rules.excludes(os.path.realpath(folder)) or rules.excludes(root):
        remedy = "To turn it on, change `enabled` or `exclude` in the policy"
        return Off("policy", f"Memory is off for {root}", remedy)
    return _by_switch(project)


def _by_switch(project: Project | None) -> Off | None:
    if project and project.off:
        remedy = "The user can turn it on with `moorline project on`"
        return Off("policy", f"Memory is off for {project.name}", remedy)
    return None


def off_in_registry(found: identity.Recognition, registry: Registry) -> Off | None:
    # The first release made several projects of some layouts. One that is off stands for all.
    same = [found.project]
    if found.project and len(found.tree.places()) > 1:
        same += map(registry.at, found.tree.places())
    return next(filter(None, map(_by_switch, same)), None)
