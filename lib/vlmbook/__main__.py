import sys

from vlmbook.cli import main

sys.exit(main())
