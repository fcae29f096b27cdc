"""Usage: skip.py REASON   Stand in for a test that can't run here, so that it is reported and counted."""

import sys

print(f"skipped: {sys.argv[1]}")
sys.exit(77)
