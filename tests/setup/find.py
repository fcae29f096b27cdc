"""Usage: find.py FOLDER PATTERN...   Print the matching paths relative to FOLDER. Meson has no wildcards."""

import sys
from pathlib import Path

folder = Path(sys.argv[1])
for path in sorted({path for pattern in sys.argv[2:] for path in folder.glob(pattern)}):
    print(path.relative_to(folder).as_posix())
