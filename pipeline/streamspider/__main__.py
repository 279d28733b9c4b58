import sys

from streamspider.cli import main

sys.exit(main())
