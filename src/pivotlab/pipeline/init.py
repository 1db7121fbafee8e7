"""`pivotlab init`: a copy of the DVC pipeline that runs on the installed package."""

import os
import re
import shutil
import subprocess
from importlib import metadata
from pathlib import Path

from pivotlab.core.digests import digest
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import write_text
from pivotlab.core.settings import read_params
from pivotlab.pipeline.launch import launch, run_script
from pivotlab.pipeline.own_files import hand_over_to_dvc
from pivotlab.runtime.console import log
from pivotlab.runtime.fingerprints import PACKAGE

# A wheel has the repository's pipeline files under template/; pyproject.toml lists them.
_TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parents[1]
_COPIED = [
    "params.yaml",
    "inputs/languages.csv",
    "inputs/files.dvc",
    "inputs/watched/switch.json",
    "envs/comet.txt",
    "envs/fairseq.txt",
    ".gitignore",
    ".dvcignore",
    ".dvc/config",
    ".dvc/.gitignore",
    ".github/workflows/metrics.yml",
]
_KEPT_IN_GIT = ["inputs/massive/.gitkeep", "inputs/seen/.gitkeep"]  # git keeps no empty folder
_TRANSLATION_PARAMS = Path(__file__).with_suffix(".yaml")
_INPUT_STAGES = ("folders", "settings", "watch")  # those of inputs/dvc.yaml
_PIN = "installed.txt"
_HEADER = f"""# Each stage is named <stage>@<profile>, so dvc.lock remembers every profile.
# {_PIN} names the pivotlab that runs them; `pivotlab init --upgrade .` rewrites both files.
"""


def _installed() -> str:
    """Return pivotlab's version and a digest of its code, as installs from git share a version."""
    paths = [
        path for path in PACKAGE.rglob("*.*") if path.is_file() and "__pycache__" not in path.parts
    ]
    code = digest({path.relative_to(PACKAGE).as_posix(): path for path in paths})
    return f"pivotlab {metadata.version('pivotlab')} ({code[:12]})"


def _installed_stages(template: Path) -> str:
    """Return a dvc.yaml whose stages depend on the installed pivotlab and not on its source."""
    text = template.read_text(encoding="utf-8")
    text = re.sub(r"cmd: .* stages/(\w+)\.py", r"cmd: pivotlab stage \1", text)
    text = re.sub(r" +- (src|stages)/.*\n", "", text)
    return text.replace("- requirements.txt", f"- {_PIN}")


def _replace_stages(path: Path, stages: str) -> None:
    """Write a dvc.yaml, and keep a copy of one that differs from it."""
    earlier = path.read_text(encoding="utf-8") if path.exists() else stages
    if earlier != stages:
        backup = path.with_name(f"dvc.yaml.{digest(earlier)[:8]}.old")
        write_text(backup, earlier)
        log.warning("%s has changed. The old file, with any edits, is saved as %s", path, backup)
    write_text(path, stages)


def _write_input_stages(folder: Path) -> None:
    """Write inputs/dvc.yaml, and the rules that keep the user's text out of git."""
    stages = _installed_stages(_TEMPLATE / "inputs" / "dvc.yaml")
    _replace_stages(folder / "inputs" / "dvc.yaml", stages)
    rules = (_TEMPLATE / "inputs" / ".gitignore").read_text(encoding="utf-8")
    path = folder / "inputs" / ".gitignore"
    own = path.read_text(encoding="utf-8") if path.exists() else ""
    if rules not in own:
        write_text(path, rules + own)


def list_metrics(report: Path) -> None:
    """Make DVC show the metrics of a profile's report, also while another profile is active."""
    comment = "# `dvc metrics show` lists this profile, whether or not it is the active one.\n"
    write_text(report / "dvc.yaml", f"{comment}metrics: [metrics.json]\n")


def _write_metrics_files(folder: Path, upgrade: bool) -> None:
    """List the reports that exist. A new pipeline gets empty metrics, or DVC would warn of none."""
    if upgrade:
        for path in folder.glob("reports/*/pivotlab.json"):
            list_metrics(path.parent)
    else:
        profile = read_params(folder / "params.yaml")["profile"]
        write_text(folder / "reports" / profile / "metrics.json", "{}\n")


def init(folder: str | Path, *, upgrade: bool = False, translation: bool = False) -> None:
    """Write the pipeline into an empty folder, and make it a git repository unless it is in one.

    `upgrade` updates an existing pipeline to the installed pivotlab, keeping settings and inputs.
    `translation` starts from one small profile that trains translation models on your own corpus.
    """
    folder = Path(folder)
    if not shutil.which("git"):
        raise PivotlabError("The pipeline needs git, which is not installed")
    if upgrade and translation:
        raise PivotlabError("--translation is for a new pipeline: an upgrade keeps params.yaml")
    if upgrade:
        if not (folder / _PIN).is_file():
            raise PivotlabError(f"{folder} was not made by `pivotlab init`")
    elif folder.exists():
        for name in sorted(path.name for path in folder.iterdir()):
            if name not in (".git", ".DS_Store") and "venv" not in name:
                raise PivotlabError(f"{folder} is not empty: it has {name}")

    stages = _installed_stages(_TEMPLATE / "dvc.yaml")
    files = {name: (_TEMPLATE / name).read_text(encoding="utf-8") for name in _COPIED}
    files["Makefile"] = (_TEMPLATE / "envs" / "Makefile").read_text(encoding="utf-8")
    # The remote with pivotlab's released checkpoints is a folder of its own repository.
    files[".dvc/config"] = files[".dvc/config"].partition("['remote")[0]
    for name in _KEPT_IN_GIT:
        files[name] = ""
    if translation:
        files["params.yaml"] = _TRANSLATION_PARAMS.read_text(encoding="utf-8")
    for name, text in files.items():
        if not (folder / name).exists():
            write_text(folder / name, text)
    _replace_stages(folder / "dvc.yaml", _HEADER + stages[stages.index("metrics:") :])
    _write_input_stages(folder)
    _write_metrics_files(folder, upgrade)
    write_text(folder / _PIN, _installed() + "\n")
    in_repository = (
        subprocess.run(["git", "rev-parse"], cwd=folder, capture_output=True).returncode == 0
    )
    if not in_repository:
        subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    hand_over_to_dvc(folder)


def run_stage(name: str, arguments: list[str]) -> None:
    """Run a stage script, provided that the installed pivotlab is the one in installed.txt."""
    script = _TEMPLATE / "stages" / f"{name}.py"
    if not script.is_file():
        raise PivotlabError(f"No such stage: {name}")
    pinned = Path(_PIN).read_text(encoding="utf-8").strip()
    if pinned != _installed():
        raise PivotlabError(
            f"This pipeline is for {pinned}, and {_installed()} is installed. "
            "Install the former, or run `pivotlab init --upgrade .` and then rerun the pipeline."
        )
    for environment in Path.cwd().glob(".venv-*"):  # as the project's Makefile builds them
        variable = f"PIVOTLAB_{environment.name.removeprefix('.venv-').upper()}"
        os.environ.setdefault(variable, str(environment))
    if name in _INPUT_STAGES:
        run_script(script, arguments)
    else:
        launch(script, arguments)
