"""A benchmark's line of output."""


def show(what: str, figure: str, target: str = "") -> None:
    print(f"{what:<58} {figure:<52} {target}", flush=True)
