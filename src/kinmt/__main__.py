import sys

from kinmt.cli import main

sys.exit(main())
