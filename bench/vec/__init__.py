"""The benchmark of libengram_vec against its peers. See docs/vector-benchmarks.md."""
