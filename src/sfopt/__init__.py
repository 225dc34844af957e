"""Proven-best starships for Star Frontiers: Knight Hawks.

Every command has a function here that returns data; see docs/library.md. `__init__.pyi` lists the
public names. Each is imported on first use, so a program loads only the modules that it needs.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
