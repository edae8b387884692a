"""`fedmem status`: the vault's health checks, and the HTML page that shows them."""
