"""The true power of an emulated machine, as a multiple of each meter's nominal watts, over CLOCK_MONOTONIC."""
import bisect
import math
import threading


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
                for time, level, phase in (line.split() for line in lines):
                    self.integrals.append(self.integrals[-1] + self.levels[-1] * (float(time) - self.times[-1]))
                    self.times.append(float(time))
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
