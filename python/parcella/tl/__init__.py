"""Tools: each takes an AnnData first and everything else by keyword."""

from parcella.tl._compare import compare as compare
from parcella.tl._describe import autocorrelation as autocorrelation
from parcella.tl._describe import borders as borders
from parcella.tl._describe import enrichment as enrichment
from parcella.tl._describe import markers as markers
from parcella.tl._describe import overview as overview
from parcella.tl._edit import edit as edit
from parcella.tl._evaluate import evaluate as evaluate
from parcella.tl._extension import extend as extend
from parcella.tl._extension import reference as reference
from parcella.tl._guide import guide as guide
from parcella.tl._partition import partition as partition
from parcella.tl._scgp import scgp as scgp
from parcella.tl._sgae import sgae as sgae
from parcella.tl._shapes import composition as composition
from parcella.tl._shapes import instance_expression as instance_expression
from parcella.tl._shapes import instances as instances
from parcella.tl._shapes import outlines as outlines
from parcella.tl._stack import meshes as meshes
from parcella.tl._stack import register_sections as register_sections
from parcella.tl._trajectory import trajectory as trajectory
from parcella.tl._trajectory import umap as umap
