"""Samples, and the lines of the report."""

from statistics import median, quantiles


def show(name, seconds):
    """Prints a series in milliseconds, and returns its median."""
    middle, p99 = median(seconds) * 1000, quantiles(seconds, n=100, method="inclusive")[98] * 1000
    print(f"{name:<58} {middle:8.2f} ms   p99 {p99:8.2f}   n={len(seconds)}", flush=True)
    return middle


def note(name, value, unit):
    print(f"{name:<58} {value:8.2f} {unit}", flush=True)


def target(name, value, at_least=None, at_most=None):
    met = value >= at_least if at_most is None else value <= at_most
    wanted = f"at least {at_least}" if at_most is None else f"at most {at_most}"
    print(f"  {name:<56} {value:8.2f}      {wanted}: {'met' if met else 'MISSED'}", flush=True)
