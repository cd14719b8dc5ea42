#!/bin/sh
# Install the peers into a new environment in FOLDER. Needs micromamba and uv.
set -eu
folder=$(realpath -m "${1:?usage: install.sh FOLDER}")

# PyTorch comes from conda-forge, whose CPU build spares gigabytes of CUDA libraries.
micromamba create --yes --prefix "$folder" --channel conda-forge \
    python=3.12 pytorch-cpu=2.13 numpy=2.3
uv pip install --python "$folder/bin/python" --requirement "$(dirname "$0")/requirements.txt"
