"""The limits on how much fedmem reads. Past a limit, it refuses and says so."""

MAX_FILE_BYTES = 10 * 1024 * 1024
MAX_NOTE_BYTES = 4 * 1024 * 1024
MAX_LINE_CHARACTERS = 1_000_000
MAX_FRONTMATTER_CHARACTERS = 128 * 1024
MAX_FRONTMATTER_DEPTH = 32
MAX_FRONTMATTER_VALUES = 20_000  # Counted with every YAML alias expanded.
