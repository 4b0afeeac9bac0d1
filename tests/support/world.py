"""A temporary home folder with a git project in it, and the real program run against them."""

import json
import os
import re
import subprocess
import sysconfig
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest import mock

import zstandard

import moorline
from moorline import platforms
from moorline.operations import catch_up
from tests.support.needs import posix_only

REPOSITORY = Path(__file__).parents[2]
BIN = Path(sysconfig.get_path("scripts"))
_TOOLS = "sh git cat cmp cut dirname grep head mkdir mktemp rm sed sha256sum shasum tail tr wc"


class World:
    def __init__(self, root):
        self.root = Path(root).resolve()
        self.home = self.root / "home"
        self.data = self.home / "memory"
        self.home.mkdir(parents=True)
        self.env = {**platforms.bare_environment(self.home), "MOORLINE_HOME": str(self.data)}
        self.program = BIN / platforms.SCRIPT
        if not platforms.IS_WINDOWS:
            self.env |= {"PATH": self._own_path(), "LANG": "C.UTF-8"}
            self.program = self.root / "bin/moorline"
        self.project = self.repository("shop")

    def _own_path(self):
        """It has only moorline and some tools, so that no agent of this machine's can be found."""
        (self.root / "bin").mkdir()
        (self.root / "bin/moorline").symlink_to(BIN / "moorline")
        (self.root / "tools").mkdir()
        for tool in _TOOLS.split():
            for folder in ("/bin", "/usr/bin"):
                if Path(folder, tool).exists() and not (self.root / "tools" / tool).exists():
                    (self.root / "tools" / tool).symlink_to(Path(folder, tool))
        return f"{self.root}/bin:{self.root}/tools"

    def git(self, *arguments, cwd=None):
        posix_only()
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        subprocess.run(
            ["git", *identity, *arguments],
            cwd=cwd or self.project,
            env=self.env,
            check=True,
            capture_output=True,
        )

    def repository(self, name):
        folder = self.home / name
        folder.mkdir(parents=True, exist_ok=True)
        if platforms.IS_WINDOWS:  # what `git init` leaves, since there is no git under Wine
            (folder / ".git/objects").mkdir(parents=True, exist_ok=True)
            self.write(folder / ".git/HEAD", "ref: refs/heads/master\n")
            self.write(folder / ".git/description", "Unnamed\n")
        else:
            self.git("init", "-q", cwd=folder)
        return folder

    def write(self, path, content):
        path = self.home / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def policy(self, text):
        self.write(self.data / "policy.toml", text)

    def run(self, *arguments, stdin="", cwd=None, env=None, status=0, prefix=()):
        done = subprocess.run(
            [*prefix, self.program, *map(str, arguments)],
            input=stdin if isinstance(stdin, bytes) else stdin.encode(),
            cwd=cwd or self.project,
            env={**self.env, **(env or {})},
            capture_output=True,
            check=False,
        )
        done.stdout, done.stderr = _text(done.stdout), _text(done.stderr)
        assert "Traceback" not in done.stderr, done.stderr
        assert "A bug in moorline" not in done.stderr, (self.data / "crashes.log").read_text()
        assert status is None or done.returncode == status, (
            done.returncode,
            done.stdout,
            done.stderr,
        )
        return done

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def at_terminal(self, *arguments, typed="y\n", cwd=None, env=None):
        """Run with a terminal on every stream.

        Return the exit status and what the terminal showed.
        """
        posix_only()
        ours, theirs = os.openpty()
        streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
        command = ["moorline", *map(str, arguments)]
        with subprocess.Popen(
            command, cwd=cwd or self.project, env={**self.env, **(env or {})}, **streams
        ) as process:
            os.close(theirs)
            os.write(ours, typed.encode())
            shown = b""
            try:
                while chunk := os.read(ours, 65536):
                    shown += chunk
            except OSError:  # Linux's way of saying that the other side has closed
                pass
        os.close(ours)
        return process.returncode, shown.decode()

    def reply(
        self, source="startup", session="new", *, host="claude-code", cwd=None, env=None, **more
    ):
        payload = {
            "hook_event_name": "SessionStart",
            "source": source,
            "session_id": session,
            **more,
        }
        stdin = json.dumps({"cwd": str(cwd or self.project), **payload}, ensure_ascii=False)
        return json.loads(self.run("hook", host, stdin=stdin, cwd=cwd, env=env).stdout)

    def hook(self, *arguments, **options):
        """The text that the hook gives the agent."""
        return (
            self.reply(*arguments, **options)
            .get("hookSpecificOutput", {})
            .get("additionalContext", "")
        )

    def card(self, transcript, **options):
        transcript.save()
        return self.hook(
            "compact",
            transcript.id,
            host=transcript.host,
            transcript_path=str(transcript.path),
            **options,
        )

    @contextmanager
    def entered(self):
        """This process, in this world's environment."""
        with mock.patch.dict(os.environ, self.env, clear=True):
            yield

    @contextmanager
    def open(self, folder=None):
        with self.entered(), moorline.open(folder or self.project) as memory:
            yield memory

    @contextmanager
    def sources(self):
        """What `recall` is handed, for tests of that layer."""
        with self.open() as memory:
            yield catch_up.sources(memory._access)

    def events(self):
        with self.open() as memory:
            return list(memory.history.events())

    def texts(self, speaker="user"):
        return [
            event.text for event in self.events() if event.speaker == speaker and not event.rewound
        ]

    def hits(self, query, *options, **more):
        return self.json("search", query, *options, **more)["hits"]

    @property
    def store(self):
        return Path(self.json("project", "show")["store"])

    def files_holding(self, text):
        """moorline's files that hold `text` in any letter case, as a search index would."""
        needle = text.lower().encode()
        files = [path for path in self.data.rglob("*") if path.is_file()]
        return [path.name for path in files if needle in _with_unpacked(path.read_bytes()).lower()]


def _text(printed):
    return printed.decode().replace(os.linesep, "\n")


def _with_unpacked(raw):
    """A file's bytes, and the text of every compressed body that lies whole in them."""
    pieces = [raw]
    for frame in re.finditer(re.escape(zstandard.FRAME_HEADER), raw):
        with suppress(zstandard.ZstdError):
            pieces.append(zstandard.decompress(raw[frame.start() : frame.start() + 70_000]))
    return b"".join(pieces)
