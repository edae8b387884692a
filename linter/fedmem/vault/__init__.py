"""What a vault holds, and how it is read and changed."""
