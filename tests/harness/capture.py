"""Replays a file of `pm-mpi sensors --capture` as an emulated machine. The recording repeats for ever."""
import bisect
import errno
import json
import math
import re

from .machine import File, Machine

COUNTER = re.compile(r"energy(_uj|\d+_input)?$|freshness$")
TICK = 0.005

# A file that changed at nearly every look moves faster than the capture could follow, so it is interpolated.
FAST = 0.03


class Recording:
    """A file's texts. Each turn runs from its first change to its last, and counters and stamps go on from there."""

    def __init__(self, samples, is_counter, wraps_at):
        self.times = [time - samples[1][0] for time, _ in samples[1:]]
        self.texts = [text for _, text in samples[1:]]
        self.is_counter, self.wraps_at = is_counter, wraps_at
        self.numbers = [[int(word) for word in re.findall(r"\d+", text)] for text in self.texts]
        for before, numbers in zip(self.numbers, self.numbers[1:]):
            while wraps_at and numbers[0] < before[0]:
                numbers[0] += wraps_at
        self.is_smooth = is_counter and self.times[-1] < FAST * len(self.times) and len(self.numbers[0]) == 1
        self.tick = TICK
        if all(text.endswith(" us") for text in self.texts):
            self.date_by_stamps([(numbers[-1] - self.numbers[0][-1]) * 1e-6 for numbers in self.numbers])

    def date_by_stamps(self, stamps):
        """The stamps say when the file changed. The capture may have seen a change much later."""
        ticks = round(stamps[-1] / min(later - stamp for stamp, later in zip(stamps, stamps[1:])))
        self.tick = stamps[-1] / ticks
        self.times = [round(stamp / self.tick) * self.tick for stamp in stamps]

    def __call__(self, now):
        turns, time = divmod(now + self.tick / 2, self.times[-1])
        i = bisect.bisect_right(self.times, time) - 1
        numbers = list(self.numbers[i])
        if self.is_smooth:
            share = (time - self.times[i]) / (self.times[i + 1] - self.times[i])
            numbers[0] += int(share * (self.numbers[i + 1][0] - numbers[0]))
        if len(numbers) == len(self.numbers[0]) == len(self.numbers[-1]):
            for field in range(0 if self.is_counter else 1, len(numbers)):
                numbers[field] += int(turns) * (self.numbers[-1][field] - self.numbers[0][field])
        if self.wraps_at:
            numbers[0] %= self.wraps_at
        return re.sub(r"\d+", lambda _: str(numbers.pop(0)), self.texts[i]) + "\n"


def replayed_file(path, files):
    samples, error = files[path]["samples"], files[path]["errno"]
    if not samples:
        file = File("", mode=0 if error in (errno.EACCES, errno.EPERM) else 0o444)
        file.error = error
        return file
    if len(samples) < 3:
        return File(samples[-1][1])
    wrap = files.get(path.replace("energy_uj", "max_energy_range_uj"), {}) if path.endswith("energy_uj") else {}
    wraps_at = int(wrap["samples"][0][1]) if wrap.get("samples") else 0
    recording = Recording(samples, bool(COUNTER.search(path)), wraps_at)
    return File(recording, recording.tick)


def card_words(card, counter):
    """Words for a stand-in library. `counter` is the sensor that has the card's energy."""
    words = {"no-energy": all(joules is None for _, joules, _ in counter["samples"]),
             "no-power": all(watts is None for _, _, watts in card["samples"]),
             "no-cap": not card["limit_w"], f"limit:{card['limit_w']:.0f}": card["limit_w"],
             "gh200": counter is not card, "no-field": not card["instant_power"],
             "apu": card["includes_cpu"], "ryzen": card["domain"] == "cpu"}
    return [word for word, applies in words.items() if applies]


def recording_rows(card, counter):
    """Each row has seconds, joules and watts. The counter is dated by its changes, since it may move less often than
    it was read."""
    counts = [(time, joules) for time, joules, _ in counter["samples"] if joules is not None]
    changes = [now for before, now in zip(counts, counts[1:]) if now[1] != before[1]]
    if 2 <= len(changes) < len(counts) / 2:
        # Such a counter ticks evenly, and each change was only seen at the next read.
        tick = (changes[-1][0] - changes[0][0]) / (len(changes) - 1)
        changes = [(changes[0][0] + i * tick, joules) for i, (_, joules) in enumerate(changes)]
    elif len(changes) < 2:
        changes = [(time, counts[0][1] if counts else 0) for time, _, _ in card["samples"]]
    powers = [(time, watts) for time, _, watts in card["samples"] if watts is not None] or [(0, 0)]
    return [(time - changes[0][0], joules, powers[max(0, bisect.bisect(powers, (time, math.inf)) - 1)][1])
            for time, joules in changes]


def replay(path):
    """The machine's `captured` is the whole capture. What perf and PAPI gave is in there, but is not replayed.
    Its `turn_s` is the time after which its slowest meter repeats, which is up to two ticks less than was captured."""
    machine = Machine()
    machine.captured = capture = json.loads(path.read_text())
    for name in capture["files"]:
        if ".." not in name.split("/") and not name.startswith(("/", "bus/event_source", "standins")):
            machine.files[name] = replayed_file(name, capture["files"])
    turns = [file.text.times[-1] for file in machine.files.values() if isinstance(file.text, Recording)]
    readers = capture["readers"]
    for source, library in {"nvml": "nvml", "rocm": "rocm_smi"}.items():
        cards = []
        for key, card in readers.items():
            if card["source"] == source and card["domain"] != "detail":
                counter, recording = readers.get(key + "_counter", card), len(machine.files)
                rows = recording_rows(card, counter)
                lines = "\n".join(f"{time} {joules} {watts}" for time, joules, watts in rows)
                machine.files[f"standins/recording{recording}"] = File(lines)
                turns.append(rows[-1][0])
                # A number without a card is a second die or partition, or another job's card.
                cards += ["0" if source == "rocm" else "0,hidden"] * (card["index"] - len(cards))
                cards.append(",".join(["0", f"recorded:{recording}", *card_words(card, counter)]))
        if cards:
            machine.add_gpus([library, *cards], {})
    # A file with a far shorter turn seldom changes, and is no meter.
    machine.turn_s = min((turn for turn in turns if turn > 0.8 * capture["seconds"]), default=capture["seconds"])
    return machine
