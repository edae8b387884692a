"""Records in each build the commit that it was made from, and where that commit can be had."""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class RecordOrigin(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        sys.path.insert(0, str(root / "linter"))
        from fedmem.git.origin import RECORD, origin_of

        self._folder = tempfile.TemporaryDirectory()
        record = Path(self._folder.name, RECORD)
        record.write_text(json.dumps(origin_of(root)._asdict()), encoding="utf-8")
        build_data["force_include"][str(record)] = RECORD if self.target_name == "sdist" else f"fedmem/_data/{RECORD}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._folder.cleanup()
