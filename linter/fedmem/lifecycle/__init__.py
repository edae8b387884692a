"""Renaming a project, client or domain, and exporting or erasing a client.

No command here keeps a journal. Each works out what is left to do from the files and from git, so running it again
finishes a run that was cut off, and brings a second machine's own state up to date.
"""
