"""From suggestion to memory."""
