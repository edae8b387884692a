"""The limits on how much fedmem reads. Past a limit, it refuses and says so."""

FILE_BYTES = 10 * 1024 * 1024
NOTE_BYTES = 4 * 1024 * 1024
LINE_CHARACTERS = 1_000_000
FRONTMATTER_CHARACTERS = 128 * 1024
FRONTMATTER_DEPTH = 32
FRONTMATTER_VALUES = 20_000  # Counted with every YAML alias expanded.
