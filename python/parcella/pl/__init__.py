"""Plots: the report's figures with matplotlib. Each returns its axes, and `save` writes a file."""

from parcella._palette import palette as palette
from parcella.pl._charts import composition as composition
from parcella.pl._charts import k_evidence as k_evidence
from parcella.pl._charts import markers as markers
from parcella.pl._comparison import comparison as comparison
from parcella.pl._maps import confidence as confidence
from parcella.pl._maps import domains as domains
from parcella.pl._maps import feature as feature
from parcella.pl._maps import novel_domains as novel_domains
