name: feature-importance
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - cattrs>=24.1
  - filelock>=3.13
  - graphviz
  - ipywidgets>=8.1
  - jinja2>=3.1
  - jupyterlab>=4.2
  - latex2mathml>=3.77
  - matplotlib-base>=3.8
  - mistune>=3
  - nbgrader>=0.9.5,<0.10
  - nh3>=0.2.18
  - numpy>=2
  - pandas>=2.2
  - pip
  - psutil>=5.9
  - pygments
  - python-graphviz>=0.20
  - requests>=2.31
  - scikit-learn>=1.5
  - sqlalchemy>=2
  - tqdm>=4.66
  - pip:
      - -e .
