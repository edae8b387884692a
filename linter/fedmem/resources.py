"""Finding the schemas and the vault template that come with fedmem."""

from pathlib import Path

PACKAGE = Path(__file__).parent


def data_root() -> Path:
    """Return the folder with `copier.yml`, `template/` and `schemas/`: inside the wheel, or the root of a checkout."""
    packaged = PACKAGE / "_data"
    return packaged if packaged.is_dir() else PACKAGE.parent.parent
