# These stages let DVC see settings and your own files change. ../dvc.yaml runs them as needed.
vars:
  - ../params.yaml:profile
  - watched/switch.json

stages:
  # git keeps no empty folder, and DVC versions no folder that has a file in git.
  folders:
    wdir: ..
    cmd: PYTHONPATH=src python stages/folders.py inputs/files.dvc
    outs: [inputs/.folders]

  # DVC's `params` can neither follow `extends` nor name a section that a profile leaves out, and
  # a setting may name a hub model or a local folder. So the other stages depend on these files,
  # which hold a section's settings and digests of the local files that they name.
  settings:
    foreach: ["${profile}"]
    do:
      wdir: ..
      cmd: PYTHONPATH=src python stages/settings.py ${item}
      outs:
        # `persist` keeps the stage out of DVC's run cache, which knows nothing of the local files.
        - data/${item}/sections: {persist: true}
      deps:
        - params.yaml
        - inputs/engines
        - inputs/watched
        - requirements.txt
        - stages/settings.py
        - src/pivotlab/pipeline/section_files.py
        - src/pivotlab/pipeline/sections.py
        - src/pivotlab/runtime/local_files.py

  # This stage exists only while a setting names a local file. `settings` switches it on and off.
  watch:
    foreach: ${watched}
    do:
      wdir: ..
      cmd: PYTHONPATH=src python stages/watch.py ${profile}
      always_changed: true
      outs:
        - inputs/watched/digest.txt: {cache: false}
