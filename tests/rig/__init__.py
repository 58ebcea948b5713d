"""Real parts for tests and benchmarks: processes, ports, terminals and agents."""
