"""A machine's description, and the sysfs files that it stands for. tests/machines/README.md has the format."""
import math
import os
import shlex
import time
from pathlib import Path

from .power import Wave

MACHINES = Path(__file__).parent.parent / "machines"
CRAY = "cray/pm_counters/"


class File:
    """Text that changes every `tick` seconds, or never. It is given the time of its last update."""

    def __init__(self, text, tick=None, mode=0o444):
        self.text = text if callable(text) else lambda _: f"{text}\n"
        self.tick, self.mode = tick, mode
        self.error = None

    def updated(self, now):
        return math.floor(now / self.tick) * self.tick if self.tick else 0

    def read(self, now):
        return self.text(self.updated(now))


class Machine:
    def __init__(self, description="", curve=None):
        self.curve = curve or Wave()
        self.files = {}
        self.expected = {}
        self.libraries = set()
        self.hwmon_count = 0
        for line in description.splitlines():
            words = shlex.split(line, comments=True)
            if words:
                settings = dict(word.split("=", 1) for word in words[1:] if "=" in word)
                getattr(self, "add_" + words[0])([word for word in words[1:] if "=" not in word], settings)

    @classmethod
    def named(cls, name, more=""):
        return cls((MACHINES / f"{name}.machine").read_text() + more)

    def joules(self, figure, start, end):
        """The truth. NaN for a figure that the machine can't measure."""
        return float(self.expected.get(figure, "nan")) * (self.curve.integral(end) - self.curve.integral(start))

    def microjoules(self, watts):
        return lambda t: int(watts * self.curve.integral(t) * 1e6)

    def microwatts(self, watts, window):
        """The mean over the window before, as averaging meters give."""
        return lambda t: f"{int(watts * (self.curve.integral(t) - self.curve.integral(t - window)) / window * 1e6)}\n"

    def freeze(self, prefix):
        now = time.monotonic()
        for path, file in list(self.files.items()):
            if path.startswith(prefix):
                self.files[path] = File(file.read(now).rstrip("\n"))

    def add_expect(self, _, settings):
        self.expected.update(settings)

    def add_file(self, _, settings):
        self.files.update({path: File(text) for path, text in settings.items()})

    def add_cpu(self, words, _):
        vendor = {"intel": "0000", "amd": "0002"}[words[0]]
        self.files["devices/system/cpu/modalias"] = File(f"cpu:type:x86,ven{vendor}fam0019mod0001:feature:,0000")

    def add_cpufreq(self, words, settings):
        """Every CPU of this machine, under the governor that is named, with frequencies in kHz."""
        for cpu in range(os.cpu_count()):
            folder = f"devices/system/cpu/cpu{cpu}/cpufreq/"
            self.files.update({f"{folder}scaling_{name}": File(text)
                               for name, text in {"governor": words[0], **settings}.items()})

    def add_cray(self, words, settings):
        late = float(settings.pop("delay", 0.07 if "late" in words else 0))

        def line(value, unit, origin):
            if "unstamped" in words:
                return File(lambda t: f"{int(value(t - late))} {unit}\n", 0.1)
            return File(lambda t: f"{int(value(t - late))} {unit} {origin + round(t * 1e6)} us\n", 0.1)

        for number, (name, value) in enumerate(settings.items()):
            watts, origin = float(value), 1734094386309238 + 31337 * number
            prefix = CRAY + ("" if name == "node" else name + "_")
            if name.endswith("temp"):
                self.files[CRAY + name] = line(lambda _, degrees=watts: degrees, "C", origin)
                continue
            offset = 12044825101 if watts else 0
            self.files[prefix + "energy"] = line(lambda t, w=watts, o=offset: o + w * self.curve.integral(t), "J",
                                                 origin)
            self.files[prefix + "power"] = line(lambda t, w=watts: w * self.curve.level(t), "W", origin)
            if name == "node" or name.startswith("accel"):
                self.files[prefix + "power_cap"] = File("0 W")
        self.files[CRAY + "freshness"] = File(lambda t: f"{round(t * 10)}\n", 0.1)
        for name, text in {"startup": 1732789744304569, "generation": 1, "raw_scan_hz": 10, "version": 3}.items():
            self.files[CRAY + name] = File(text)

    def add_rapl(self, words, settings):
        wrap = int(settings.pop("range", 262143328850))
        driver = "intel-rapl-mmio" if "mmio" in words else "intel-rapl"
        for key, watts in settings.items():
            zone, name = key.split("/")
            folder, count = f"class/powercap/{driver}:{zone}/", self.microjoules(float(watts))
            self.files[folder + "name"] = File(name)
            self.files[folder + "max_energy_range_uj"] = File(wrap)
            self.files[folder + "energy_uj"] = (File(1, mode=0) if "root-only" in words else
                                                File(lambda t, count=count: f"{count(t) % wrap}\n", 0.002))

    def new_hwmon(self, name, below=""):
        folder = f"class/hwmon/hwmon{self.hwmon_count}/{below}"
        self.hwmon_count += 1
        self.files[folder + "name"] = File(name)
        return folder

    def add_power_meter(self, words, settings):
        for label, watts in settings.items():
            folder = self.new_hwmon("power_meter", "device/" if "in-device" in words else "")
            self.files[folder + "power1_oem_info"] = File(label)
            self.files[folder + "power1_average_interval"] = File(50)
            self.files[folder + "power1_average"] = (File(4294967295000) if watts == "unknown" else
                                                     File(self.microwatts(float(watts), 0.05), 0.05))

    def add_amd_hsmp(self, words, _):
        for watts in words:
            folder = self.new_hwmon("amd_hsmp_hwmon")
            self.files[folder + "power1_input"] = File(self.microwatts(float(watts), 0.005), 0.005)
            self.files[folder + "power1_cap"] = File(280000000)

    def add_labelled_energy(self, folder, settings, tick):
        for number, (label, watts) in enumerate(settings.items(), 1):
            count = self.microjoules(float(watts))
            self.files[f"{folder}energy{number}_label"] = File(label)
            self.files[f"{folder}energy{number}_input"] = File(lambda t, count=count: f"{count(t)}\n", tick)

    def add_amd_energy(self, _, settings):
        self.add_labelled_energy(self.new_hwmon("amd_energy"), settings, 0.002)

    def add_zenergy(self, _, settings):
        self.add_labelled_energy(self.new_hwmon("zenergy"), settings, 0.002)

    def add_apm_xgene(self, _, settings):
        folder = self.new_hwmon("apm_xgene")
        for number, (label, watts) in enumerate(settings.items(), 1):
            self.files[f"{folder}power{number}_label"] = File(label)
            self.files[f"{folder}power{number}_input"] = File(self.microwatts(float(watts), 0.01), 0.01)

    def add_energy_file(self, folder, channel, watts):
        count = self.microjoules(float(watts))
        self.files[f"{folder}energy{channel}_input"] = File(lambda t: f"{count(t)}\n", 0.005)

    def add_i915(self, words, settings):
        folder = self.new_hwmon("i915")
        self.add_energy_file(folder, 1, words[0])
        self.files[folder + "power1_max"] = File(600000000)
        if "render" in settings:
            self.files[f"{folder}device/drm/renderD{settings['render']}/dev"] = File("226:" + settings["render"])
        for tile, watts in enumerate(words[1:]):
            self.add_energy_file(self.new_hwmon(f"i915_gt{tile}"), 1, watts)

    def add_xe(self, _, settings):
        folder = self.new_hwmon("xe")
        for label, watts in settings.items():
            channel = {"card": 1, "pkg": 2}[label]
            self.files[f"{folder}energy{channel}_label"] = File(label)
            self.add_energy_file(folder, channel, watts)

    def add_pci(self, _, settings):
        for address, ids in settings.items():
            for name, number in zip(("class", "vendor", "device"), ids.split(":")):
                self.files[f"bus/pci/devices/0000:{address}/{name}"] = File("0x" + number)

    def add_ibmpowernv(self, _, settings):
        folder = self.new_hwmon("ibmpowernv")
        self.add_labelled_energy(folder, settings, 0.01)
        for number, (label, watts) in enumerate(reversed(settings.items()), 1):
            self.files[f"{folder}power{number}_label"] = File(label)
            self.files[f"{folder}power{number}_input"] = File(self.microwatts(float(watts), 0.01), 0.01)

    def add_gpus(self, words, _):
        library, *cards = words
        self.libraries.add(library)
        self.files[f"standins/{library}"] = File("\n".join(cards))
