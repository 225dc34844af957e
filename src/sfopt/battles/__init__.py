"""Knight Hawks battles on the hex map: a state machine, and the policies that play it.

`rules/`, `policies/` and `simulation.py` are plain Python that numba compiles. They allocate
nothing, and work on the records of `config.py` and `state.py`. Batches and sessions share them.
Compiled code does not wrap a negative index, so none may index an array, NO_INDEX included.
"""
