"""The write policy for git commits: agents change only the inbox, and people change the rest."""
