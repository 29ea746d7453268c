"""A meter does not wait for a busy core, so neither should the threads that stand in for one."""
import contextlib
import os
import threading


def raise_priority():
    """Of the calling thread, and of those that it starts."""
    with contextlib.suppress(PermissionError):
        os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), -15)


def make_real_time(thread):
    """For a thread that must get its turn while a load of raised priority keeps every core busy."""
    with contextlib.suppress(PermissionError):
        os.sched_setscheduler(thread.native_id, os.SCHED_FIFO, os.sched_param(1))
