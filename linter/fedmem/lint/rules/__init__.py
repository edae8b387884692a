"""The rules, with one module for each family. `lint.catalog` lists them, and explains how to add one."""
