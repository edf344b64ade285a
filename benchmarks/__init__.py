"""Side-by-side timings. Each group is a module with `run(quick)`, which returns its rows."""
