"""Places in the checkout, and the cache."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SCRIPTS = ROOT / "scripts"
FIXTURES = ROOT / "classfiles"
SOURCES = FIXTURES / "sources"
ORACLE = SCRIPTS / "oracle/asm-oracle"
STOPWATCH = SCRIPTS / "stopwatch/asm-stopwatch"
CACHE = Path(os.environ.get("JVMFRAMES_CACHE", Path.home() / ".cache/jvmframes"))
