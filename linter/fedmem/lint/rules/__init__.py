"""One module per family of rules; `lint.catalog` lists them."""
