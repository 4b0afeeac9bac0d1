"""This module tells whether a folder is on another machine, where SQLite's WAL is unsafe.

A WAL's index is shared memory, which two machines do not share: https://sqlite.org/wal.html.
"""

import os
from functools import cache
from pathlib import Path

from moorline import platforms

_MOUNTS = Path("/proc/self/mountinfo")
# The folders that a virtual machine shares with its host count too, since two kernels use them.
_NETWORK_TYPES = frozenset(
    """9p afs beegfs ceph ceph-fuse cifs davfs drvfs gcsfuse glusterfs gpfs grpcfuse juicefs lustre
    nfs nfs4 panfs prl_fs rclone s3fs smb3 smbfs sshfs vboxsf virtiofs vmhgfs-fuse wekafs""".split()
)


def holds(folder: Path) -> bool:
    """On macOS this is always false: there SQLite looks for itself, and declines a WAL."""
    if platforms.IS_WINDOWS:
        return os.path.realpath(folder).startswith("\\\\")  # a mapped drive resolves to its share
    device = folder.stat().st_dev
    return f"{os.major(device)}:{os.minor(device)}" in _network_devices(_MOUNTS)


@cache
def _network_devices(mounts: Path) -> set[str]:
    """A line is like `36 25 0:52 / /home rw shared:1 - nfs4 server:/home rw`."""
    devices: set[str] = set()
    if not mounts.exists():
        return devices
    for line in mounts.read_bytes().splitlines():
        mount, _, source = line.partition(b" - ")
        kind = source.partition(b" ")[0].decode(errors="replace").removeprefix("fuse.")
        if kind in _NETWORK_TYPES:
            devices.add(mount.split()[2].decode())
    return devices
