"""The write policy for git commits: agents may change only the inbox, and people change the rest."""
