import os
import sys

# Without cached bytecode, each worker and subprocess would compile every module that it imports.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
