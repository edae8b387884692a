"""The peer: python-frontmatter, jsonschema and a stock detect-secrets scan, over the notes named or all of them."""

import sys
from pathlib import Path

import frontmatter
import jsonschema
from detect_secrets import SecretsCollection
from detect_secrets.settings import default_settings

SCHEMA = {"type": "object", "properties": {"status": {"type": "string"}, "tags": {"type": "array"}}}

if __name__ == "__main__":
    validator = jsonschema.Draft202012Validator(SCHEMA)
    secrets = SecretsCollection()
    faults = 0
    with default_settings() as settings:
        settings.disable_filters("detect_secrets.filters.common.is_ignored_due_to_verification_policies")
        for path in sys.argv[1:] or map(str, Path().rglob("*.md")):
            faults += sum(1 for _ in validator.iter_errors(frontmatter.load(path).metadata))
            secrets.scan_file(path)
    print(faults, sum(1 for _ in secrets))
