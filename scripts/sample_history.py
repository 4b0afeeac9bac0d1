"""A long made-up history, in which rules, requests and failures recur as they do in real ones."""

import random
import time

from tests.support.transcripts import Claude

VERBS = "add fix rename remove simplify document paginate cache validate translate export".split()
AREAS = "refund invoice basket coupon customer warehouse shipping payout tax catalogue".split()
PARTS = "page endpoint worker report importer webhook form query schema email".split()
DIRECTIONS = [
    "Use pnpm, never npm.",
    "Don't use npm in here.",
    "And do meaningful commits.",
    "Then run the linter and update the changelog.",
    "Always run the tests before you push.",
    "Never run migrations against staging.",
    "You're in a VM with no Docker.",
    "Don't touch the {thing}.",
    "Keep the {thing} as it is, and follow ../design.",
    "From now on, log every error of the {thing}.",
    "No, use the {thing} and not {name}.",
    "Make sure that {name} handles an empty {thing}.",
    "Can you commit and open a PR?",
]
FAILURES = [
    ("pytest tests/{name}.py", "E   ModuleNotFoundError: No module named 'shop'"),
    ("docker compose up {name}", "zsh: command not found: docker"),
    ("git push", "known_hosts: Operation not permitted"),
    ("git commit -m {name}", "{name}.md:3 error MD040 No language\nhusky - pre-commit failed"),
    ("uv run pytest -k {name}", "FAILED tests/{name}.py::test_total - AssertionError\n1 failed"),
    ("python scripts/{name}.py", "python: can't open file '{name}.py': No such file or directory"),
    ("cp {name}.conf /etc/shop", "cp: cannot create '/etc/shop/{name}.conf': Permission denied"),
]
CLEAN_COMMANDS = ["uv run pytest tests/{name}.py", "make lint", "git status", "pnpm build"]
TURNS = 4
HOURS_APART = 4


def add_session(world, rng, start):
    """Each turn has a request, a direction, a command that fails and one that runs clean."""
    session = Claude(world, start=start)
    for _ in range(TURNS):
        area, part = rng.choice(AREAS), rng.choice(PARTS)
        words = {
            "thing": f"{rng.choice(AREAS)} {rng.choice(PARTS)}",
            "name": f"{area}_{part}_{rng.randrange(20)}",
        }
        direction = rng.choice(DIRECTIONS).format(**words)
        command, error = rng.choice(FAILURES)
        session.user(f"{rng.choice(VERBS).capitalize()} the {area} {part}. {direction}")
        session.run(command.format(**words), error.format(**words), 1)
        session.run(rng.choice(CLEAN_COMMANDS).format(**words), "ok")
        session.agent(f"The {area} {part} is done.")
    session.save()


def fill(world, sessions):
    rng = random.Random(0)
    for age in range(sessions, 0, -1):
        add_session(world, rng, time.time() - age * HOURS_APART * 3600)
