site_name: Parcella
site_description: Tissue domains in spatial omics data
site_dir: build/manual
strict: true
use_directory_urls: false # so that the site opens from the disk

theme:
  name: material
  font: false # else each page asks a font server
  features: [content.code.copy, navigation.sections]

validation:
  omitted_files: warn
  anchors: warn

markdown_extensions: [pymdownx.highlight, pymdownx.superfences, toc: { permalink: true }]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            docstring_style: numpy
            docstring_options: { warnings: false }
            filters: ["!^_"]
            heading_level: 3
            show_source: false
            show_root_toc_entry: false

nav:
  - index.md
  - install.md
  - Tasks:
      - A Visium section: visium.md
      - A tumour's margin: margin.md
      - A CODEX cohort: tutorial.md
      - A trend over stages: trend.md
      - Correcting domains: correcting.md
      - Marking on the tissue: view.md
      - Labelling new samples: extension.md
      - Hundreds of samples: cohort.md
      - From R: r.md
  - Reference:
      - formats.md
      - samples.md
      - outputs.md
      - analysis.md
      - report.md
      - simulate.md
      - api.md
  - Methods:
      - features.md
      - partition.md
      - scgp.md
      - sgae.md
      - architecture.md
  - Benchmarks:
      - partition-benchmarks.md
      - papers.md
      - speed.md
      - benchmarks.md
