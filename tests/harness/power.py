"""The true power of an emulated machine, as a multiple of each meter's nominal watts, over CLOCK_MONOTONIC."""
import math


class Wave:
    """The stand-in GPU libraries follow the same curve: see tests/standins/gpus.h."""
    DEPTH = 0.3
    PERIOD = 1.3

    def level(self, t):
        return 1 + self.DEPTH * math.sin(2 * math.pi * t / self.PERIOD)

    def integral(self, t):
        return t + self.DEPTH * self.PERIOD / (2 * math.pi) * (1 - math.cos(2 * math.pi * t / self.PERIOD))
