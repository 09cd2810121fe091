"""How each family of tiny models is written. tiny.py lists the models."""
