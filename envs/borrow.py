"""`python borrow.py PACKAGE -P -m MODULE ARGUMENTS...` runs a module of a kinmt that is installed elsewhere.

Only that one package is borrowed. Its folder on the path would bring the other installation's libraries too.
"""

import runpy
import sys
from importlib.util import module_from_spec, spec_from_file_location

_, package, _, _, module, *arguments = sys.argv
spec = spec_from_file_location("kinmt", f"{package}/__init__.py")
sys.modules["kinmt"] = module_from_spec(spec)
spec.loader.exec_module(sys.modules["kinmt"])
sys.argv[1:] = arguments
runpy.run_module(module, run_name="__main__")
