"""This module weighs the evidence that two folders hold the same work.

A path does not, and nor does a commit or a remote that they share: every clone of a starter
repository has those. What counts is the folder itself, or work that was done in it.
"""

from moorline.errors import Refused
from moorline.gateway.projects import fingerprints
from moorline.gateway.projects.probe import Tree, probe
from moorline.records import Fingerprints
from moorline.store.registry import Folder


def agree(known: str, now: str) -> bool:
    return bool(known) and known == now


def differ(known: str, now: str) -> bool:
    return bool(known and now) and known != now


def latest(folder: Folder) -> Fingerprints:
    """Returns a known repository's fingerprints, with what was done since moorline last ran."""
    known = folder.fingerprints
    if not folder.present or fingerprints.is_plain(known):
        return known
    try:
        now = fingerprints.read(probe(folder.path))
    except Refused:
        return known
    return (
        fingerprints.updated(known, now)
        if fingerprints.is_same_birth(known.birth, now.birth)
        else known
    )


def is_still(known: Fingerprints, tree: Tree, now: Fingerprints) -> bool:
    """Returns whether what is at a project's path is what was last seen there."""
    if fingerprints.is_same_birth(known.birth, now.birth):
        return True
    if known.birth:
        return has_returned(known, tree, now)
    # No birth was recorded: by an earlier release, or where the file system gives none.
    if not known.remote and not known.commits:
        return True
    if _lacks_newest_work(known, tree):
        return False
    if agree(known.remote, now.remote):
        return True
    return not differ(known.remote, now.remote) and fingerprints.has_any(tree, known.commits)


def has_returned(known: Fingerprints, tree: Tree, now: Fingerprints) -> bool:
    """Returns whether a folder is back at its path, perhaps from another mount or as a copy."""
    if fingerprints.is_plain(known):
        return _is_same_folder(known, tree)
    if not tree.git or differ(known.remote, now.remote):
        return False
    if _lacks_newest_work(known, tree):
        return False
    return _born_together(known.birth, now.birth) or is_copy_of(known, tree, now)


def _is_same_folder(known: Fingerprints, tree: Tree) -> bool:
    """It may have become a repository since."""
    if known.work and fingerprints.was_cloned(tree):
        return False  # git clones only into a folder that has been emptied
    birth = fingerprints.folder_birth(tree.root)
    if fingerprints.is_same_birth(known.birth, birth) or _born_together(known.birth, birth):
        return True
    return any(stamp in known.work for _, stamp in fingerprints.file_stamps(tree.root))


def _born_together(known: str, now: str) -> bool:
    """Some file systems give new inode numbers at every mount, so only the times are compared."""
    time = fingerprints.birth_time(known)
    return bool(time) and time == fingerprints.birth_time(now)


def is_copy_of(known: Fingerprints, tree: Tree, now: Fingerprints) -> bool:
    """Returns whether the reflog says that a known commit was made here. A clone's never does."""
    seen = {*known.commits, *known.work}
    if not now.work or seen.isdisjoint(fingerprints.commits_made_in(tree)):
        return False
    return not _lacks_newest_work(known, tree)


def _lacks_newest_work(known: Fingerprints, tree: Tree) -> bool:
    """This tells a copy of the work from another copy of the template that it began from."""
    return bool(known.work) and not fingerprints.has_any(tree, known.work[-1:])


def is_clone_of(known: Fingerprints, tree: Tree, now: Fingerprints) -> bool:
    """Returns whether a repository comes from a remote that has the known project's own work."""
    if share_a_home(known, now):
        return True
    # The push itself may have come after moorline's last look.
    return have_one_remote(known, now) and fingerprints.has_any(tree, known.work)


def share_a_home(known: Fingerprints, now: Fingerprints) -> bool:
    """Returns whether the known project pushed to where this one pushes or is from."""
    homes = now.pushed or (now.remote,)
    return not set(homes).isdisjoint(known.pushed)


def have_one_remote(known: Fingerprints, now: Fingerprints) -> bool:
    """Returns whether both have the same remote, and neither sends its work elsewhere."""
    sent_elsewhere = any(one.pushed and one.remote not in one.pushed for one in (known, now))
    return agree(known.remote, now.remote) and not sent_elsewhere
