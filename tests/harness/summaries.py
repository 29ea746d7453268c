"""Summaries as an archive holds them, by the manual's description."""
import itertools

NUMBERS = itertools.count(1)
HOUR = 3600
NOVEMBER = 1_793_491_200  # 2026-11-01T00:00Z


def write_summary(folder, start_h, hours, node_w, hosts="n1", nodes=1, **more):
    number = next(NUMBERS)
    lines = {"pm_mpi_summary": 1, "run_id": number, "user": "user1", "account": "physics", "cluster": "ex",
             "job_id": number, "program": "app", "allocated_nodes": nodes, "nodes": nodes, "ranks": nodes,
             "complete": 1, "exit_status": 0, "start_unix_s": NOVEMBER + start_h * HOUR, "time_s": hours * HOUR,
             "scope": "node", "coverage": 1, "energy_j": node_w * nodes * hours * HOUR, "cpus": 128, "busy_cpus": 128,
             "own_busy_cpus": 128, "wait_share": 0.05, **more, "hosts": hosts}
    path = folder / f"{number:016x}.run"
    path.write_text("".join(f"{name}={value}\n" for name, value in lines.items()))
    return path
