"""The ENGRAM paper's experiments, repeated on small models. See docs/paper.md."""
