"""Every use case of fedmem. The command line, the hooks and the MCP server all call this package.

memory.py holds `Memory`, the public Python API. Making one reads the environment, once, to learn who is acting.
Each other module holds the use cases of one subject, as functions. Most take a `Memory` as their first argument.

Each use case imports what it needs when it is called, so that `import fedmem`, `fedmem --help` and the hooks start
quickly.
"""
