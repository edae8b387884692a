"""Finding secrets and hidden text, and removing them."""
