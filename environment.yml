# From the top of a clone: conda env create -f environment.yml
name: facelab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - anywidget>=0.9
  - h5py>=3.11
  - jupyterlab>=4.2
  - lazy-loader>=0.4
  - matplotlib-base>=3.10
  - numpy>=2.4
  - pillow>=11
  - scikit-image>=0.24
  - scikit-learn>=1.6
  - scipy>=1.13
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - pip
  - pip:
      # This brings in otter-grader, Jupyter Book and PyAV.
      - -e .[course]
