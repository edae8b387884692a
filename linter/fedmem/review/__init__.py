"""Turning suggestions into memory, as a person decides. Start with session.py, which api/review.py opens.

To add a review action:

1. Write a function that plans it. It goes in verdicts.py if it acts on a suggestion, and in notes.py if it acts on
   memory that already exists. It takes a `Plan` as its last argument, and writes nothing itself.
2. To offer it as a flag, add a field to `Batch` in batch.py and apply it there. Then add the option in cli/review.py,
   and its name to `_ACTIONS` there.
3. To offer it on the screen, add a method to `ReviewQueue` in queue.py. Then bind a key in cli/review_screen.py, and
   name the key in cli/review_pages.py.
4. Give it a name for the review log, in vault/logs.py. If it changes which suggestions wait, read that event in
   inbox/pending.py. Describe it in docs/inbox.md.
5. If a person can put a refusal right, raise `NeedsChange`. cli/remedies.py names the flag or key.

api/ needs no change. transaction.py checks, writes, undoes and commits what an action plans.
"""
