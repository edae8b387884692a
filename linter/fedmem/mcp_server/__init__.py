"""The vault over the Model Context Protocol: a front end to recall and propose."""
