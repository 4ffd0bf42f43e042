format: jb-book
root: intro
parts:
  - caption: Before you start
    chapters:
      - file: troubleshooting
      - file: refresher
      - file: notation
  - caption: Independent components
    numbered: 1
    chapters:
      - file: 01_faces
      - file: 02_infomax
      - file: 03_architecture_1
      - file: 04_architecture_2
  - caption: Parts and wholes
    numbered: 1
    chapters:
      - file: 05_nmf
      - file: 06_sparse_nmf
      - file: 07_recognition
  - caption: Scenes and movies
    numbered: 1
    chapters:
      - file: 08_sparse_coding
      - file: 09_space_time
      - file: 10_slow_features
  - caption: Outside the laboratory
    numbered: 1
    chapters:
      - file: 11_who_is_this
      - file: 12_autoencoders
  - caption: Your turn
    chapters:
      - file: project
  - caption: Teaching
    chapters:
      - file: instructors
      - file: running_a_class
      - file: writing_questions
      - file: how_marking_works
  - caption: Reference
    chapters:
      - file: your_data
      - file: glossary
      - file: bibliography
      - file: reference
      - file: benchmarks
      - file: credits
