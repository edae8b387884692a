"""`fedmem init`, `new` and `update`: creating a vault from the template, adding to it, and keeping it current."""
