import sys

from mmseg_istd.cli import main

sys.exit(main())
