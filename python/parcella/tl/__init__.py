"""Tools: each takes an AnnData first and everything else by keyword."""
