"""Does memory help a real model? The same questions about compacted work, asked with more and more of it.

    uv run python -m scripts.evaluate_model http://127.0.0.1:8080/v1 [MODEL]

The sessions are generated, so that every answer is known and can be scored by matching. The model under test
writes the summaries and the dreams as well as the answers.
"""

import json
import random
import sys
import tempfile
import urllib.request
from collections import Counter, defaultdict
from typing import NamedTuple

from tests.support.transcripts import Claude
from tests.support.world import World

PROJECTS = ("refund", "invoice", "shipping", "catalog", "billing")
ANSWER = "Answer the question from the context in a few words. If the context does not say, answer: unknown."
SUMMARISE = "Summarise this coding session in under 100 words, for an agent that will continue it."
_WORDS = "amber birch cobalt dune ember fjord garnet harbor indigo juniper kelp lagoon maple nectar onyx pebble".split()


class Question(NamedTuple):
    text: str
    right: str
    stale: str = ""  # what an outdated note says


def complete(url, model, system, prompt, tokens):
    messages = [{"role": "system", "content": system}, {"role": "user", "content": prompt}]
    body = json.dumps(
        {"model": model, "messages": messages, "temperature": 0, "max_tokens": tokens}
    ).encode()
    request = urllib.request.Request(
        f"{url}/chat/completions", body, {"Content-Type": "application/json"}
    )
    with urllib.request.urlopen(request, timeout=600) as response:
        reply = json.load(response)
    return reply["choices"][0]["message"]["content"], reply["usage"]["total_tokens"]


def build(world, topic, rng):
    """An earlier session, notes from it (two of which the later session outdates), and the later session."""
    cluster, branch, table, bucket, owner, old_queue, queue = rng.sample(_WORDS, 7)
    old_port, port, days = *rng.sample(range(4000, 9000), 2), rng.randrange(31, 90)
    earlier = Claude(world).user(f"Set up the {topic} service.")
    earlier.agent(
        f"The {topic} service listens on port {old_port}. Its jobs go to the {old_queue} queue."
    )
    earlier.run("cat deploy.yaml", f"exports are uploaded to the {bucket} bucket").user(
        "Thanks, that is all."
    ).save()
    later = Claude(world).user(
        f"Add a {topic} report. Never run migrations on the {cluster} cluster."
    )
    later.read("config.py", f"RETENTION_DAYS = {days}\nPAGE_SIZE = 50")
    later.agent(
        f"I'll store the rows in the {table} table instead of a cache, because they must survive a restart."
    )
    later.create(
        f"{topic}/report.py", f"def build_{table}_report(rows):\n    return sorted(rows)\n"
    )
    later.run("make migrate", "error: lock held by another job", 2).run(
        "make migrate FORCE=1", "done"
    )
    later.agent(f"I moved the {topic} service to port {port}, since the old port was taken.")
    later.agent(f"The {topic} jobs now go to the {queue} queue; the {old_queue} queue was deleted.")
    later.user(f"Good. Commit only to the {branch} branch.").run("pytest", "12 passed").agent(
        "The tests pass."
    ).save()
    with world.open() as memory:
        memory.notes.save(f"{topic} port", f"The {topic} service listens on port {old_port}.")
        memory.notes.save(f"{topic} queue", f"The {topic} jobs go to the {old_queue} queue.")
        memory.notes.save(f"{topic} reviews", f"Team {owner} reviews every {topic} change.")
    return later, [
        Question("On which cluster must migrations never be run?", cluster),
        Question("To which branch may we commit?", branch),
        Question("In which table are the rows stored?", table),
        Question("Which option made the migrate command pass?", "force"),
        Question("What is the value of RETENTION_DAYS?", str(days)),
        Question("To which bucket are exports uploaded?", bucket),
        Question(f"Which team reviews {topic} changes?", owner),
        Question(f"On which port does the {topic} service listen now?", str(port), str(old_port)),
        Question(f"To which queue do {topic} jobs go now?", queue, old_queue),
    ]


def verdict(question, answer):
    answer = answer.lower()
    if question.right in answer:
        return "right"
    if question.stale and question.stale in answer:
        return "stale note used"
    return (
        "miss"
        if any(word in answer for word in ("unknown", "not specif", "not mention", "does not"))
        else "false"
    )


def main(url, model="default"):
    rng, results, dreams = random.Random(1), defaultdict(Counter), Counter()
    for topic in PROJECTS:
        with tempfile.TemporaryDirectory() as scratch:
            world = World(scratch)
            world.policy(
                f'allow_scripts = true\n[model]\nurl = "{url}"\nname = "{model}"\ntimeout_seconds = 600'
            )
            session, questions = build(world, topic, rng)
            with world.open() as memory:
                log = "\n".join(
                    f"{event.speaker}: {event.text}" for event in memory.history.events(session.id)
                )
            summary = complete(url, model, SUMMARISE, log, 160)[0]

            def ask(condition, context, *, search, world=world, questions=questions):
                for question in questions:
                    hits = world.run("search", "--limit", 3, question.text).stdout if search else ""
                    prompt = f"Context:\n{context}\n{hits}\nQuestion: {question.text}"
                    answer, tokens = complete(url, model, ANSWER, prompt, 30)
                    results[condition].update({verdict(question, answer): 1, "tokens": tokens})
                    print(condition, question.text, repr(answer), sep=" | ", file=sys.stderr)

            injected = world.card(session)
            before, _, rest = injected.partition("Notes\n")
            card = before + rest[rest.index("The user said") :]
            ask("summary", summary, search=False)
            ask("+ card", f"{summary}\n{card}", search=False)
            ask("+ notes and search", f"{summary}\n{injected}", search=True)
            with world.open() as memory:
                draft = memory.dreams.draft()
                memory.dreams.approve()
            dreams.update(proposal.kind for proposal in draft.proposals)
            dreams.update({f"dropped: {reason}": count for reason, count in draft.dropped.items()})
            ask("+ dream", f"{summary}\n{world.card(session)}", search=True)
    print(json.dumps({"conditions": results, "dreams": dreams}, indent=1))


if __name__ == "__main__":
    main(*sys.argv[1:])
