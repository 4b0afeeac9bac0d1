"""Reading git's files: reftables, configuration, the spellings of a remote, and jj's workspaces."""

import shutil

import pytest

from moorline import checkouts
from moorline.gateway.projects import fingerprints
from moorline.gateway.projects.probe import probe
from tests.support.world import REPOSITORY

RECORDED = REPOSITORY / "tests/fixtures/reftable"
APP = "https://example.com/acme/app"


@pytest.fixture(params=["sha1", "sha256"])
def reftable(request, world):
    """A git directory whose refs a newer git wrote."""
    git = shutil.copytree(RECORDED / request.param, world.home / "app/.git")
    (git / "objects").mkdir()
    return git


def as_git_says(file):
    return [tuple(line.split(" ", 1)) for line in file.read_text().splitlines()]


def marks_of(world, folder):
    with world.entered():
        return fingerprints.read(probe(str(folder)))


def test_a_reftable_gives_the_refs_and_the_reflog_that_git_reads(reftable):
    refs = dict(as_git_says(reftable / "refs.txt"))
    assert {name: checkouts.ref(reftable, name) for name in refs} == refs
    assert checkouts.ref(reftable, "refs/heads/topic/7") == ""  # a newer table deletes it
    assert checkouts.branch_at(reftable.parent) == "refunds"
    assert list(checkouts.head_log(reftable)) == as_git_says(reftable / "reflog.txt")


def test_a_reftable_repository_has_the_marks_of_any_other(world, reftable):
    newest, pushed, *_, start = (commit for commit, _ in as_git_says(reftable / "reflog.txt"))
    found = marks_of(world, reftable.parent)
    assert (found.commits, found.work) == ((start, newest), (pushed, newest))
    assert found.pushed == (found.remote,)


def test_a_reftable_that_is_cut_short_gives_nothing_wrong(reftable):
    log = set(as_git_says(reftable / "reflog.txt"))
    table = max((reftable / "reftable").iterdir(), key=lambda file: file.stat().st_size)
    whole = table.read_bytes()
    for length in range(0, len(whole), 37):
        table.write_bytes(whole[:length])
        assert checkouts.branch_at(reftable.parent) in ("refunds", "")
        assert set(checkouts.head_log(reftable)) <= log


@pytest.mark.parametrize(
    ("url", "files"),
    [
        ("ex:app", {".gitconfig": '[url "https://example.com/acme/"]\n\tinsteadOf = ex:\n'}),
        (
            "ex:acme/app",
            {
                ".config/git/config": '[url "https://wrong.example/"]\ninsteadof = e\n'
                '[includeIf "gitdir:~/shop/"]\npath = ~/work.inc\n'
                '[includeIf "gitdir:~/other/"]\npath = ~/other.inc\n',
                "work.inc": '[url "git@example.com:"] insteadOf = "ex:" # at work\n',
                "other.inc": '[url "git@wrong.example:"]\ninsteadOf = ex:\n',
            },
        ),
        ("git@work:acme/app.git", {".ssh/config": "Host home work\n  HostName example.com\n"}),
        (
            "ssh://example.com-work/acme/app",
            {
                ".ssh/config": "Include conf.d/*\nHost *\n  HostName wrong.example\n",
                ".ssh/conf.d/work": "Host *-work\r\n  Hostname=example.com\r\n",
            },
        ),
        (
            "git@example.com:acme/app",
            {".ssh/config": "Host example.com\n  HostName ssh.example.com\n  Port 443\n"},
        ),
        (
            None,
            {
                "shop/.git/config": "[include]\npath = remotes.inc\n",
                "shop/.git/remotes.inc": f'[remote "origin"]\nurl = {APP} ; ours\n'
                "[include]\npath = remotes.inc\n",
            },
        ),
    ],
)
def test_a_remote_is_the_same_however_the_configuration_spells_it(world, url, files):
    if url:
        world.git("remote", "add", "origin", url)
    for path, content in files.items():
        world.write(path, content)
    assert marks_of(world, world.project).remote == fingerprints.of_remote(APP)


def test_remotes_that_differ_only_in_port_are_two(world):
    world.write(".ssh/config", "Host second\n  HostName example.com\n  Port 2223\n")
    with world.entered():
        urls = [f"ssh://git@example.com:{port}/app" for port in (22, 2222, 2223)]
        assert len(set(map(fingerprints.of_remote, urls))) == 3
        assert fingerprints.of_remote("second:app") == fingerprints.of_remote(urls[2])


def jj_workspace(world, name, operation):
    """As `jj workspace add` of jj 0.40 leaves it."""
    world.write(f"{name}/.jj/repo", "../../shop/.jj/repo")
    world.write(f"{name}/.jj/working_copy/checkout", b"\x12\x40" + operation + b"\x1a\x01w")
    return world.write(f"{name}/src/file", "").parent


@pytest.mark.parametrize("git_target", ["../../../.git", "git"])
def test_a_jj_workspace_is_its_repositorys_project_and_a_forged_one_is_not(world, git_target):
    operation = bytes(range(64))
    world.write(f"shop/.jj/repo/op_store/operations/{operation.hex()}", "")
    world.write("shop/.jj/repo/store/git_target", git_target)
    if git_target == "git":
        (world.project / ".git").rename(world.project / ".jj/repo/store/git")
    names = []
    real, forged = jj_workspace(world, "w", operation), jj_workspace(world, "download", bytes(64))
    for folder in (real, world.project, forged):
        with world.open(folder) as memory:
            names.append(memory.projects.current().name)
    assert names == ["shop", "shop", "download"]
