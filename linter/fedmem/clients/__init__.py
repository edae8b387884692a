"""One module per agent: its payloads, settings and transcripts."""
