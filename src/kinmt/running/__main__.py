"""`python -m kinmt.running MODULE:FUNCTION CALL` runs one job. With OUT and STATE, it is one of its ranks."""

import gc
import logging
import os
import sys
from pathlib import Path

from kinmt.running.call import Call
from kinmt.running.logs import set_up_logging
from kinmt.running.torchrun import work_as_rank
from kinmt.running.worker import bound, work

# Looking for cycles among torch's objects as they load, and freeing them at exit, take half a second.
gc.set_threshold(200_000)
function, (call_file, *folders) = sys.argv[1], map(Path, sys.argv[2:])
if folders:
    call = Call.load(call_file)
    if os.environ["RANK"] == "0":
        set_up_logging(call, sys.stdout)
    else:
        logging.disable()
    status = work_as_rank(bound(function, call), *folders)
else:
    status = work(function, call_file)
logging.shutdown()
os._exit(status)  # Python's own exit can also abort while gloo's threads are still running.
