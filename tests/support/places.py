import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
GOLF = EXAMPLES / "golf.csv"

PUBLIC_TABLES = (
    *("adult", "anneal", "autos", "breast-w", "colic", "credit-a", "credit-g", "diabetes"),
    *("glass", "heart-c", "heart-h", "hepatitis", "hypothyroid", "iris", "kr-vs-kp", "labor"),
    *("letter", "segment", "sick", "sonar", "soybean", "splice", "vehicle", "vote"),
    "waveform5000",
)


def program(name):
    """The path of a program. Without it, the calling test is skipped by that name."""
    return shutil.which(name) or pytest.skip(f"{name} is not installed")
