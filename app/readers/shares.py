"""Tells whether a path leads onto the network, without going there.

Merely asking for a file on a share can stall for minutes, and on Windows it sends the user's credentials.
"""

import os
from pathlib import Path, PureWindowsPath

import psutil

# The automounters are here since they mount whichever host a path names.
_NETWORK_SYSTEMS = """
    afpfs afs autofs ceph cifs davfs glusterfs lustre nfs nfs4 smb3 smbfs webdav
    fuse.gvfsd-fuse fuse.kio-fuse fuse.rclone fuse.s3fs fuse.sshfs
"""
_MOST_LINKS = 40


class Shares:
    """The mounted network shares. The one that holds `home` is exempt, as the user went there already."""

    def __init__(self, home: Path) -> None:
        network_systems = _NETWORK_SYSTEMS.split()
        self._mounts = {
            Path(one.mountpoint): one.fstype in network_systems or "remote" in one.opts.split(",")
            for one in psutil.disk_partitions(all=True)
        }
        self._home = home
        self._home_share = self._share_of(home)

    def holds(self, path: Path) -> bool:
        """Walks the absolute `path` name by name, so that no symbolic link is followed blindly."""
        reached, ahead, links = Path(), list(path.parts), 0
        while ahead:
            name = ahead.pop(0)
            reached = reached.parent if name == ".." else reached / name
            on_the_way_home = self._home.is_relative_to(reached)
            if not on_the_way_home and self._share_of(reached) not in (None, self._home_share):
                return True
            try:
                target = _target_of(reached)
            except (OSError, ValueError):
                return False
            if target and links < _MOST_LINKS:
                reached, ahead, links = reached.parent, [*target.parts, *ahead], links + 1
        return False

    def _share_of(self, path: Path) -> Path | None:
        if PureWindowsPath(path).drive.startswith("\\\\") or path.anchor == "//":
            return Path(path.anchor)
        mount = next((one for one in (path, *path.parents) if one in self._mounts), None)
        return mount if mount and self._mounts[mount] else None


def _target_of(link: Path) -> Path | None:
    """Where a link leads, or None if the path is no link. Raises if the path cannot be reached."""
    link.lstat()
    try:
        target = os.fspath(link.readlink())
    except (OSError, ValueError):
        return None
    # Windows puts this before any absolute target.
    return Path(target.replace("\\\\?\\UNC\\", "\\\\").removeprefix("\\\\?\\"))
