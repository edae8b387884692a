"""The agent clients. Each has one module for its payloads and settings, and one under `transcripts/`."""
