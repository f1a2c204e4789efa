site_name: roughkit
theme:
  name: readthedocs
  highlightjs: false
hooks: [docs/commands.py]
exclude_docs: "*.py\n__pycache__/"
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 3
            show_root_full_path: false
            show_root_heading: true
            show_source: false
nav:
  - index.md
  - tutorial.md
  - tables.md
  - files.md
  - audit.md
  - models.md
  - reducts.md
  - evidence.md
  - prediction.md
  - tradeoff.md
  - rules.md
  - deploying.md
  - dominance.md
  - fuzzy.md
  - spaces.md
  - measures.md
  - granules.md
  - research.md
  - pictures.md
  - cluster.md
  - migrating.md
  - commands.md
  - api.md
  - architecture.md
  - benchmarks.md
extra_css:
  - tables.css
