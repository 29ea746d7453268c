"""Serves a machine through FUSE, for what ordinary files can't show: reads that fail or hang, and a fast counter that
is never out of date."""
import errno
import functools
import os
import stat
import subprocess
import tempfile
import threading
import time

import fusepy

from .machine import Machine
from .priority import raise_priority

HANG = "hang"


class Files(fusepy.Operations):
    use_ns = True

    def __init__(self, machine):
        self.machine = machine
        self.released = threading.Event()

    def children(self, path):
        prefix = path[1:] + "/" if path != "/" else ""
        return {name[len(prefix):].split("/")[0] for name in list(self.machine.files) if name.startswith(prefix)}

    def getattr(self, path, fh=None):
        if path[1:] in self.machine.files:
            return {"st_mode": stat.S_IFREG | 0o444, "st_nlink": 1, "st_size": 4096}
        if path == "/" or self.children(path):
            return {"st_mode": stat.S_IFDIR | 0o555, "st_nlink": 2}
        raise fusepy.FuseOSError(errno.ENOENT)

    def readdir(self, path, fh):
        return sorted(self.children(path))

    def find(self, path):
        """The kernel remembers a name for a second, so the file may have gone."""
        file = self.machine.files.get(path[1:])
        if file is None:
            raise fusepy.FuseOSError(errno.ENODEV)
        return file

    def open(self, path, flags):
        if self.find(path).mode == 0:
            raise fusepy.FuseOSError(errno.EACCES)
        return 0

    def read(self, path, size, offset, fh):
        file = self.find(path)
        error = file.error() if callable(file.error) else file.error
        # The kernel lets no process end while its read is unanswered.
        if error == HANG:
            self.released.wait(6)
        elif error:
            raise fusepy.FuseOSError(error)
        return file.read(time.monotonic()).encode()[offset:offset + size]


class Mounted:
    """`release` ends every operation that hangs."""

    def __init__(self, operations, root, release, **options):
        self.root, self.release = str(root), release
        os.makedirs(root)
        self.thread = threading.Thread(target=self.serve, args=(operations, options), daemon=True)
        self.thread.start()
        deadline = time.monotonic() + 5
        while not os.path.ismount(root) and self.thread.is_alive() and time.monotonic() < deadline:
            time.sleep(0.01)
        if not os.path.ismount(root):
            raise OSError("FUSE can't mount here")

    def serve(self, operations, options):
        fusepy.FUSE(operations, self.root, **{"foreground": True, "direct_io": True, **options})

    def stop(self):
        self.release()
        subprocess.run(["fusermount", "-uz", self.root], check=True)
        self.thread.join(5)


class Mount(Mounted):
    def __init__(self, machine, root):
        files = Files(machine)
        # The stand-in GPU libraries look for their faults' files in every call, which must stay quick.
        super().__init__(files, root, files.released.set, negative_timeout=0.1)

    def serve(self, operations, options):
        raise_priority()
        super().serve(operations, options)


@functools.cache
def can_mount():
    with tempfile.TemporaryDirectory() as folder:
        try:
            Mount(Machine(), f"{folder}/empty").stop()
        except OSError:
            return False
    return True
