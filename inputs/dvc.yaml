# These stages let DVC see your own files change. The pipeline in ../dvc.yaml runs them as needed.
vars:
  - ../params.yaml:profile
  - watched/switch.json

stages:
  # git keeps no empty folder, and DVC versions no folder that has a file in git.
  folders:
    wdir: ..
    cmd: PYTHONPATH=src python stages/folders.py inputs/files.dvc
    outs: [inputs/.folders]

  # A setting may name a hub model or a local folder, so it cannot be written as a dependency.
  # The stages depend on these digests of the local files that their settings name.
  local_files:
    foreach: ["${profile}"]
    do:
      wdir: ..
      cmd: PYTHONPATH=src python stages/local_files.py ${item}
      params: [model, "${item}"]
      outs: ["data/${item}/local_files"]
      deps:
        - inputs/engines
        - inputs/watched

  # This stage exists only while a setting names a local file. `local_files` switches it on and off.
  watch:
    foreach: ${watched}
    do:
      wdir: ..
      cmd: PYTHONPATH=src python stages/watch.py ${profile}
      always_changed: true
      outs:
        - inputs/watched/digest.txt: {cache: false}
