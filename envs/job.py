"""`python job.py PACKAGE ARGUMENTS...` runs a job in a conda environment that does not have kinmt.

Only that one package is borrowed. Its folder on the path would bring the other installation's libraries too.
"""

import runpy
import sys
from importlib.util import module_from_spec, spec_from_file_location

spec = spec_from_file_location("kinmt", f"{sys.argv.pop(1)}/__init__.py")
sys.modules["kinmt"] = module_from_spec(spec)
spec.loader.exec_module(sys.modules["kinmt"])
runpy.run_module("kinmt.job", run_name="__main__")
