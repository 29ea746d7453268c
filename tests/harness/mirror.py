"""Keeps a folder of ordinary files up to date with a machine."""
import contextlib
import os
import threading
import time


class Mirror:
    """With in_place, files are overwritten, for a reader that keeps them open. Otherwise they are replaced."""

    def __init__(self, machine, root, in_place=False):
        self.machine, self.root, self.in_place = machine, str(root), in_place
        self.written = {}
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

    def update(self):
        """Returns the time of the next change."""
        now, files = time.monotonic(), dict(self.machine.files)
        for path, file in files.items():
            version = (file, file.updated(now))
            if self.written.get(path) != version:
                self.write(path, file, now)
                self.written[path] = version
        for path in self.written.keys() - files.keys():
            os.unlink(f"{self.root}/{path}")
            del self.written[path]
        return min([now + 0.1] + [file.updated(now) + file.tick for file in files.values() if file.tick])

    def run(self):
        # A meter does not wait for a busy core.
        with contextlib.suppress(PermissionError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), -15)
        while not self.stopping:
            time.sleep(max(0, self.update() - time.monotonic()) + 1e-5)

    def stop(self):
        self.stopping = True
        self.thread.join()
