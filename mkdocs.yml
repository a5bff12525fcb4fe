# The manual as a site: `make docs` builds it in site/. A broken link or anchor fails the build.
site_name: gaintree
strict: true
hooks: [docs/pages.py]
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]

markdown_extensions:
  - tables
  - pymdownx.superfences
  - toc:
      permalink: true
      # The same anchors as on GitHub, Chinese ones included.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            show_root_heading: true
            heading_level: 3
            show_source: false
            filters: ["!^_"]

nav:
  - README.md
  - docs/tutorial.md
  - Guide:
      - docs/guide/trees.md
      - docs/guide/size.md
      - docs/guide/imbalance.md
      - docs/guide/regression.md
      - docs/guide/groups-and-time.md
      - docs/guide/rates.md
      - docs/guide/survival.md
      - docs/guide/uplift.md
      - docs/guide/checking.md
      - docs/guide/editing.md
      - docs/guide/deploying.md
      - docs/guide/textbooks.md
      - docs/guide/gomoku.md
  - 中文:
      - README.zh.md
      - docs/guide/textbooks.zh.md
  - Reference:
      - docs/reference/functions.md
      - docs/reference/options.md
      - docs/reference/api.md
      - docs/reference/input.md
      - docs/reference/learners.md
      - docs/reference/evaluation.md
      - docs/reference/explanations.md
      - docs/reference/pictures.md
      - docs/reference/exports.md
      - docs/reference/model-format.md
      - docs/reference/large-tables.md
      - docs/reference/scikit-learn.md
      - docs/reference/language.md
      - docs/reference/installing.md
      - src/gaintree/examples/README.md
  - The project:
      - docs/accuracy.md
      - docs/performance.md
      - CHANGELOG.md
      - docs/architecture.md
      - CONTRIBUTING.md
      - tests/data/README.md
