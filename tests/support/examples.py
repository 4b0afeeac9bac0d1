"""This module finds the manual's examples, and runs them in process against a sample project."""

import os
import re
import shlex
import shutil
import time
from contextlib import chdir, contextmanager

from click.testing import CliRunner

from moorline.ports.cli import cli
from tests.support import shop_api
from tests.support.transcripts import Claude

_COMMAND = r"(?m)(?:^|uv run (?:--\S+ )*|&& |\$\()(moorline\b[^\n#&)]*)"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page, re.S)


def scripts(page):
    """Returns the commands of each `sh` block, and of each example in the reference."""
    texts = blocks(page, "sh") + re.findall(r"(?m)^Example: `(.*)`$", page)
    found = [[line.strip() for line in re.findall(_COMMAND, text)] for text in texts]
    return [commands for commands in found if commands]


def transcript(page):
    """Returns each command of the page's `console` blocks, with the output shown under it."""
    steps = re.split(r"(?m)^\$ ", "".join(blocks(page, "console")))[1:]
    return [step.split("\n", 1) for step in steps]


def arguments(world, command):
    words = shlex.split(re.split(" [<>] ", command)[0])[1:]
    return [re.sub("^~", lambda _: str(world.home), word) for word in words]


def parse(world, command):
    """Raises click's error unless the command, its options and their values are known."""
    current, words, context = cli, arguments(world, command), None
    while words and words[0] in getattr(current, "commands", ()):
        context = current.make_context(current.name, [], context, resilient_parsing=True)
        current = current.commands[words.pop(0)]
    assert current is not cli, command
    current.make_context(current.name, words, context).close()


def run(world, command):
    """Returns what the command printed, having checked that it succeeded."""
    redirected = command.partition(" < ")[2]
    stdin = (world.project / redirected).read_text("utf-8") if redirected else ""
    result = CliRunner().invoke(cli, arguments(world, command), stdin, catch_exceptions=False)
    assert result.exit_code == 0, f"{command}\n{result.output}"
    return result.stdout.replace(str(world.home), "/home/user")


@contextmanager
def in_project(world):
    """Puts this process in the project's folder, and in the time zone that the manual shows."""
    world.env["TZ"] = "UTC"
    try:
        with world.entered(), chdir(world.project):
            time.tzset()
            yield
    finally:
        time.tzset()


class Sample:
    """A sample holds every pointer, session, project and file that the examples name."""

    def __init__(self, world):
        self.world, self._saved = world, world.root / "saved"
        shop_api.write_history(world)
        Claude(world, id="796662a3-0000-4000-8000-000000000000").user("Add taxes").compact().save()
        session = Claude(world)
        session.user("Write the ledger").create("src/ledger.py", "class RefundLedger: ...")
        for step in range(200):
            session.run(f"echo {step}", str(step))
        session.compact().user("Drop the trigger").save()
        world.policy("allow_scripts = true")
        world.write("shop/src/ledger.py", "class RefundLedger: ...")
        world.write("shop/leaked.txt", "the-leaked-password\n")
        world.write("shop/plan.md", "Extend RefundLedger.")
        (world.home / "src").mkdir()
        os.symlink(world.project, world.home / "src/shop")
        for name in ("api", "shop-api", "shop"):
            with world.open(world.repository(name)) as memory:
                for topic in ("Refunds", "Coupons", "Receipts", "Orders", "Stock", "Carts", "Fees"):
                    memory.notes.save(topic, f"{topic} are explained in [[n99]].")
        with in_project(world):
            run(world, "moorline sync")
            run(world, "moorline note edit n7 --title 'Refunds, last part'")
            run(world, "moorline note edit n7 --title 'Refunds, final part'")
            run(world, "moorline dream")
            run(world, "moorline backup ~/laptop.zip")
        shutil.copytree(world.data, self._saved)

    @contextmanager
    def fresh(self):
        """Enters the project, with its memory as it was before any example ran."""
        shutil.rmtree(self.world.data)
        shutil.copytree(self._saved, self.world.data)
        with in_project(self.world):
            yield self.world
