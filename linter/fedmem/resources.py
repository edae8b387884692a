"""Where the schemas and the template are."""

from pathlib import Path

PACKAGE = Path(__file__).parent


def data_root() -> Path:
    """The folder with `copier.yml`, `template/` and `schemas/`: inside a wheel, or the root of a checkout."""
    packaged = PACKAGE / "_data"
    return packaged if packaged.is_dir() else PACKAGE.parent.parent
