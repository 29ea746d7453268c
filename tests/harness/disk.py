"""A file system in FUSE that can be slow, dead or full. It has no locks, and logs every operation and every change."""
import errno
import os
import threading
import time

import fusepy

from .fuse_mount import Mounted


class Disk(fusepy.Operations):
    """Its files are kept in `folder`, where a test reads them."""
    use_ns = True

    def __init__(self, folder, delay_s=0, quota=None):
        self.folder, self.delay_s, self.quota = folder, delay_s, quota
        self.changes, self.operations = [], []
        self.alive = threading.Event()
        self.alive.set()
        folder.mkdir()

    def __call__(self, operation, path, *arguments):
        self.operations.append(operation)
        if operation not in ("init", "destroy") and path != "/":
            self.alive.wait()
            time.sleep(self.delay_s)
        return super().__call__(operation, f"{self.folder}{path}", *arguments)

    def getattr(self, path, fh=None):
        status = os.lstat(path)
        return {name: getattr(status, name) for name in ("st_mode", "st_nlink", "st_size", "st_uid", "st_gid")}

    def create(self, path, mode, fi=None):
        return os.open(path, os.O_RDWR | os.O_CREAT, mode)

    def open(self, path, flags):
        return os.open(path, os.O_RDWR)

    def release(self, path, fh):
        os.close(fh)

    def read(self, path, size, offset, fh):
        return os.pread(fh, size, offset)

    def write(self, path, data, offset, fh):
        if self.quota and offset + len(data) > self.quota:
            raise fusepy.FuseOSError(errno.EDQUOT)
        self.changes.append((offset, data))
        return os.pwrite(fh, data, offset)

    def truncate(self, path, length, fh=None):
        self.changes.append((length, None))
        os.truncate(path, length)

    def lock(self, path, fh, command, lock):
        raise fusepy.FuseOSError(errno.ENOLCK)

    def unlink(self, path):
        os.unlink(path)

    def mkdir(self, path, mode):
        os.mkdir(path, mode)

    def rmdir(self, path):
        os.rmdir(path)

    def readdir(self, path, fh):
        return [".", "..", *os.listdir(path)]

    def rename(self, path, new):
        os.rename(path, f"{self.folder}{new}")


def mount_disk(cluster, **options):
    """The job sees it as `disk`, and its files are in `stored`."""
    disk = Disk(cluster.folder / "stored", **options)
    cluster.running.append(Mounted(disk, cluster.folder / "disk", disk.alive.set, big_writes=True))
    return disk
