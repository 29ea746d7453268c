"""Keeps a folder of ordinary files up to date with a machine."""
import os
import threading
import time

from .priority import raise_priority

SLOW_TICK = 0.09
MOST_LATE = 0.025


class Mirror:
    """With in_place, files are overwritten, for a reader that keeps them open. Otherwise they are replaced."""

    def __init__(self, machine, root, in_place=False):
        self.machine, self.root, self.in_place = machine, str(root), in_place
        self.written, self.dropped = {}, set()
        self.stopping = False
        os.makedirs(root, exist_ok=True)
        self.update()
        self.thread = threading.Thread(target=self.run, daemon=True)
        self.thread.start()

    def write(self, path, file, now):
        target = f"{self.root}/{path}"
        if path not in self.written:
            os.makedirs(os.path.dirname(target), exist_ok=True)
        scratch = target if self.in_place else target + ".new"
        descriptor = os.open(scratch, os.O_WRONLY | os.O_CREAT, file.mode and 0o644)
        os.write(descriptor, file.read(now).encode())
        os.close(descriptor)
        if not self.in_place:
            os.rename(scratch, target)

    def drops(self, path, file, now):
        """A controller may miss a scan, but never shows an old one as new. So a slow meter's update is dropped if this
        thread comes too late for it, as after a virtual machine's pause. Two are never dropped in a row."""
        is_late = (file.tick or 0) >= SLOW_TICK and now - file.updated(now) > MOST_LATE
        drops = is_late and self.written.get(path, [None])[0] is file and path not in self.dropped
        (self.dropped.add if drops else self.dropped.discard)(path)
        return drops

    def update(self):
        """Returns the time of the next change."""
        now, files = time.monotonic(), dict(self.machine.files)
        for path, file in files.items():
            version = (file, file.updated(now))
            if self.written.get(path) != version:
                if not self.drops(path, file, now):
                    self.write(path, file, now)
                self.written[path] = version
        for path in self.written.keys() - files.keys():
            os.unlink(f"{self.root}/{path}")
            del self.written[path]
        return min([now + 0.1] + [file.updated(now) + file.tick for file in files.values() if file.tick])

    def run(self):
        raise_priority()
        while not self.stopping:
            time.sleep(max(0, self.update() - time.monotonic()) + 1e-5)

    def stop(self):
        self.stopping = True
        self.thread.join()
