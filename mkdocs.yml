# `./run docs` builds this site. Its pages ask no other host for anything.
site_name: tightfit
site_description: Fine-tune Hugging Face transformers on a table, fast and in little memory
site_dir: build/site
use_directory_urls: false
strict: true
hooks: [tools/site_hooks.py]
plugins: [search]
extra_css: [site.css]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      toggle: {icon: material/weather-night, name: Switch to dark}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      toggle: {icon: material/weather-sunny, name: Switch to light}

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      # This gives the anchors that GitHub gives.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

nav:
  - Home: index.md
  - Installing: reference/install.md
  - Tutorial: tutorial.md
  - Guides:
      - Few labels: guides/few-labels.md
      - A competition: guides/competition.md
      - Tagging names: guides/tagging.md
      - DNA: guides/dna.md
      - A large decoder: guides/large-decoder.md
      - Too little memory: guides/memory.md
      - A poor score: guides/poor-score.md
      - Kaggle and Colab: guides/notebooks.md
      - Shipping a model: guides/shipping.md
  - Reference:
      - Interfaces:
          - Commands: reference/commands.md
          - Flags: reference/flags.md
          - Python: reference/python.md
          - Coming from Trainer: reference/trainer.md
          - C++: reference/cpp.md
          - Troubleshooting: reference/troubleshooting.md
      - Input:
          - Tables: reference/tables.md
          - Data and labels: reference/data.md
          - Tokenizers: reference/tokenizers.md
          - Limits: reference/limits.md
      - Models:
          - Families and LoRA: reference/models.md
          - Model files: reference/model-files.md
          - Weights in 4 bits: reference/four-bits.md
          - Prompts: reference/prompts.md
      - Training:
          - Defaults: reference/defaults.md
          - Losses and optimizers: reference/training.md
          - Folds and checkpoints: reference/runs.md
          - Tagging: reference/tagging.md
          - Choices and ranking: reference/choices.md
          - Pre-training: reference/pretraining.md
      - Results:
          - Predictions: reference/predictions.md
          - Ensembles: reference/ensembles.md
          - Metrics: reference/metrics.md
          - The report: reference/report.md
      - Machines:
          - What has been run: reference/hardware.md
          - Performance: reference/performance.md
          - Memory: reference/memory.md
          - Precision: reference/precision.md
          - TPUs and GPUs: reference/accelerators.md
          - Several machines: reference/clusters.md
          - Profiling: reference/profiling.md
          - Trial kit: reference/trial-kit.md
  - Project:
      - Architecture: architecture.md
      - Contributing: CONTRIBUTING.md
      - Changelog: CHANGELOG.md
