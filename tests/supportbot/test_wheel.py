import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[2]
PACKAGES = ("channels", "kvtransfer", "routing", "supportbot", "migrations")


def test_the_wheel_holds_every_file_and_runs_away_from_the_checkout(tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(unpacked := tmp_path / "unpacked")
    files = [path for name in PACKAGES for path in (ROOT / name).rglob("*") if path.is_file() and path.suffix != ".pyc"]
    names = [str(path.relative_to(ROOT)).replace("migrations/", "supportbot/migrations/") for path in files]
    assert [name for name in names if not (unpacked / name).exists()] == []
    check = "from supportbot.database import MIGRATIONS; print(MIGRATIONS)"
    found = subprocess.run([sys.executable, "-c", check], cwd=unpacked, capture_output=True, text=True, check=True)
    assert found.stdout.strip() == str(unpacked / "supportbot" / "migrations")
