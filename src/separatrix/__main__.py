import sys

from separatrix.cli.app import main

sys.exit(main())
