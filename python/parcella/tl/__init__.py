"""Tools: each takes an AnnData first and everything else by keyword."""

from parcella.tl._scgp import scgp as scgp
