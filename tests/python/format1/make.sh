#!/usr/bin/env bash
# How format1.tar.xz was made, with the program of commit 9dc56e9. It is never made again: it stands
# for what users have stored. Run in an empty folder.
set -euo pipefail
parcella simulate -o cells.h5ad --samples 4 --cells 150 -k 3 --features 8 --purity 0.9
parcella partition cells.h5ad -o partition -k 3,2 --max-edge 40 --exclude marker_8 --seed 7
parcella describe partition
parcella compare partition --by condition
parcella scgp cells.h5ad -o scgp -k 3 --outputs cells,reference
parcella sgae cells.h5ad -o sgae -k 3 --hidden 8 --latent 4 --outputs h5ad,reference
parcella extend cells.h5ad -o extend --reference sgae --outputs cells,reference
{
  echo sample,path
  for sample in 1 2 3 4; do echo "sample_$sample,cells.h5ad"; done
} > sheet.csv
parcella cohort sheet.csv -o cohort -k 3 --outputs cells,h5ad
tar --owner 0 --group 0 --numeric-owner -cJf format1.tar.xz -- *
