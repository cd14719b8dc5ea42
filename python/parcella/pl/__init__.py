"""Plots with matplotlib. Each returns its axes, and takes these keywords.

title
    A text, or one for each panel.
figsize
    The whole figure's width and height in inches.
ax, save
    Existing axes, for one panel; a file to write at 300 dpi.
palette
    Where there are categories: colours by name, a list of them, or a colour map's name.
"""

from parcella._palette import palette as palette
from parcella.pl._charts import autocorrelation as autocorrelation
from parcella.pl._charts import borders as borders
from parcella.pl._charts import cell_types as cell_types
from parcella.pl._charts import composition as composition
from parcella.pl._charts import gene_sets as gene_sets
from parcella.pl._charts import k_evidence as k_evidence
from parcella.pl._charts import markers as markers
from parcella.pl._charts import overview as overview
from parcella.pl._comparison import comparison as comparison
from parcella.pl._instances import instance_expression as instance_expression
from parcella.pl._instances import instances as instances
from parcella.pl._instances import pseudobulk as pseudobulk
from parcella.pl._maps import confidence as confidence
from parcella.pl._maps import domains as domains
from parcella.pl._maps import feature as feature
from parcella.pl._maps import novel_domains as novel_domains
from parcella.pl._profiles import bands as bands
from parcella.pl._profiles import changing_features as changing_features
from parcella.pl._profiles import profile as profile
from parcella.pl._stack import meshes as meshes
from parcella.pl._stack import sections as sections
from parcella.pl._trajectory import paga as paga
from parcella.pl._trajectory import pseudotime as pseudotime
