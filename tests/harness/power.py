"""The true power of an emulated machine, as a multiple of each meter's nominal watts, over CLOCK_MONOTONIC."""
import bisect
import contextlib
import math
import os
import threading
import time

from .priority import make_real_time


class Wave:
    """The stand-in GPU libraries follow the same curve: see tests/standins/gpus.h."""
    DEPTH = 0.3
    PERIOD = 1.3

    def level(self, t):
        return 1 + self.DEPTH * math.sin(2 * math.pi * t / self.PERIOD)

    def integral(self, t):
        return t + self.DEPTH * self.PERIOD / (2 * math.pi) * (1 - math.cos(2 * math.pi * t / self.PERIOD))


class Steady:
    def level(self, _):
        return 1

    def integral(self, t):
        return t


class Logged:
    """Follows the log of tests/programs/phases.c. The node idles until that begins."""
    IDLE = 0.3

    def __init__(self, path):
        self.path, self.read, self.lock = path, 0, threading.Lock()
        self.times, self.levels, self.phases, self.integrals = [0], [self.IDLE], [0], [0]

    def find(self, t):
        with self.lock:
            if t > self.times[-1] and self.path.exists():
                with open(self.path) as log:
                    log.seek(self.read)
                    lines = [line for line in log if line.endswith("\n")]
                for when, level, phase in (line.split() for line in lines):
                    self.integrals.append(self.integrals[-1] + self.levels[-1] * (float(when) - self.times[-1]))
                    self.times.append(float(when))
                    self.levels.append(float(level))
                    self.phases.append(int(phase))
                self.read += sum(map(len, lines))
            return bisect.bisect_right(self.times, t) - 1

    def level(self, t):
        return self.levels[self.find(t)]

    def integral(self, t):
        i = self.find(t)
        return self.integrals[i] + self.levels[i] * (t - self.times[i])

    def of_phase(self, phase):
        self.find(math.inf)
        return sum(self.integrals[i + 1] - self.integrals[i] for i, label in enumerate(self.phases) if label == phase)


class Activity:
    """Follows a process from outside, as a node's power does. The level is 1 while it sleeps, and 1 + `rise` while it
    keeps `cpus` CPUs busy. The kernel's CPU times move only every 4 ms, so its threads' states are sampled instead.
    Only the load's threads count: those that read meters use next to no CPU, but are often seen waiting for one."""
    PERIOD = 0.001

    def __init__(self, rise, cpus):
        self.rise, self.cpus = rise, cpus
        self.points = [(0, 0, 1)]  # a time, the integral up to it, and the level after it
        self.thread, self.stopping = None, False

    def follow(self, pid):
        self.thread = threading.Thread(target=self.run, args=(f"/proc/{pid}/task",), daemon=True)
        self.thread.start()

    def count_running(self, folder, files):
        running = 0
        for task in os.listdir(folder):
            with contextlib.suppress(OSError):
                if task not in files:
                    files[task] = os.open(f"{folder}/{task}/stat", os.O_RDONLY)
                running += b" load) R " in os.pread(files[task], 64, 0)
        return running

    def run(self, folder):
        make_real_time(threading.current_thread())
        files, before = {}, time.monotonic()
        with contextlib.suppress(OSError):
            while not self.stopping:
                start = time.monotonic()
                level = 1 + self.rise * min(1, self.count_running(folder, files) / self.cpus)
                now = (start + time.monotonic()) / 2
                if level != self.points[-1][2]:
                    self.points.append(((before + now) / 2, self.integral((before + now) / 2), level))
                before = now
                time.sleep(self.PERIOD)
        for descriptor in files.values():
            os.close(descriptor)

    def find(self, t):
        return self.points[bisect.bisect_right(self.points, (t, math.inf)) - 1]

    def level(self, t):
        return self.find(t)[2]

    def integral(self, t):
        start, integral, level = self.find(t)
        return integral + level * (t - start)

    def stop(self):
        self.stopping = True
        self.thread.join()
