"""`pivotlab dry-run`: which stages `dvc exp run` would run, found without changing anything.

`dvc exp run --dry` cannot tell, because it works in a temporary copy that has no outputs.
"""

import hashlib
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dvc.dvcfile import ProjectFile
from dvc.exceptions import DvcException
from dvc.repo import Repo
from dvc.repo.graph import build_graph
from dvc.repo.reproduce import plan_repro
from dvc.utils.cli_parse import to_path_overrides
from dvc.utils.hydra import apply_overrides, to_hydra_overrides
from hydra.errors import HydraException

from pivotlab.core.errors import PivotlabError
from pivotlab.core.scratch import scratch_folder
from pivotlab.core.settings import read_params
from pivotlab.pipeline.launch import is_idle
from pivotlab.pipeline.profile import read_profile, write_checked
from pivotlab.pipeline.section_files import MODEL, WHOLE, section_file, section_texts
from pivotlab.pipeline.sections import profile_sections
from pivotlab.pipeline.stage import open_params, profile_name

_PARAMS = Path("params.yaml")


@dataclass
class Rerun:
    """A stage that runs for sure if it has `reasons`, and otherwise only if an input changes."""

    stage: str
    reasons: list[str] = field(default_factory=list)
    inputs_from: list[str] = field(default_factory=list)  # the stages before it that run too


def dry_run(changes: list[str]) -> tuple[str, list[Rerun]]:
    """Return the profile that would run after these `-S` arguments, and its stages that would.

    The stages of a study that the profile does not run are left out, as they do no work.
    """
    open_params(None)  # this adds the user's languages
    params = _changed_params(changes)
    profile = profile_name(params)
    known = _known_hashes(params, profile)
    try:
        with Repo() as repo:
            pipeline = ProjectFile(repo, "dvc.yaml")
            pipeline.resolver.context["profile"] = profile
            stages = plan_repro(build_graph(list(pipeline.stages.values())))
            return profile, _reruns(stages, known, profile_sections(params, profile))
    except DvcException as error:
        raise PivotlabError(f"DVC cannot read the pipeline: {error}") from error


def describe(profile: str, reruns: list[Rerun]) -> str:
    """Put the result of `dry_run` into words."""
    if not reruns:
        return f"Nothing would run: the profile {profile} is up to date.\n"
    certain = [rerun for rerun in reruns if rerun.reasons]
    possible = [rerun for rerun in reruns if not rerun.reasons]
    lines = [f"These stages of the profile {profile} would run:"]
    for rerun in certain:
        lines.append(f"  {rerun.stage:<18}{'; '.join(rerun.reasons)}")
    if possible:
        lines.append("These would follow, unless their input comes out the same:")
    for rerun in possible:
        lines.append(f"  {rerun.stage:<18}after {', '.join(rerun.inputs_from)}")
    return "\n".join(lines) + "\n"


def _changed_params(changes: list[str]) -> dict[str, Any]:
    """Return params.yaml with the changes, which DVC's own code applies to a copy."""
    with scratch_folder() as scratch:
        copy = shutil.copyfile(_PARAMS, scratch / _PARAMS.name)
        for change in changes:
            ((path, overrides),) = to_path_overrides([change]).items()
            if Path(path) != _PARAMS:
                raise PivotlabError(f"-S {change} changes {path}, but only {_PARAMS} has settings")
            try:
                if to_hydra_overrides(overrides)[0].is_sweep_override():
                    raise PivotlabError(f"-S {change} is a sweep. Give one of its values")
                apply_overrides(copy, overrides)
            except (DvcException, HydraException) as error:
                reason = " ".join(str(error.__cause__ or error).split())
                raise PivotlabError(f"DVC would refuse -S {change}: {reason}") from error
        return read_params(copy)


def _known_hashes(params: Mapping[str, Any], profile: str) -> dict[Path, str]:
    """Return the MD5 of each file that the stages `settings` and `check` would write."""
    contents = {
        section_file(profile, name): text.encode()
        for name, text in section_texts(params, profile).items()
    }
    with scratch_folder() as scratch:
        write_checked(read_profile(params, profile), scratch)
        for path in scratch.rglob("*"):
            if path.is_file():
                contents[Path("data", profile, path.relative_to(scratch))] = path.read_bytes()
    return {
        path: hashlib.md5(content, usedforsecurity=False).hexdigest()
        for path, content in contents.items()
    }


def _reruns(
    stages: list[Any], known: Mapping[Path, str], sections: Mapping[str, Any]
) -> list[Rerun]:
    """Go through DVC's stages in the order in which it runs them."""
    reruns: dict[str, Rerun] = {}
    for stage in stages:
        name = _name(stage)
        if is_idle(name, sections):
            continue
        if not all(out.hash_info for out in stage.outs):
            reruns[name] = Rerun(name, ["it has not run yet"])
            continue
        rerun = Rerun(name)
        if stage.cmd_changed:
            rerun.reasons.append("its command has changed")
        for dep in stage.deps:
            _note_change(rerun, dep, stages, known, reruns)
        if not stage.outs_cached():
            rerun.reasons.append("an output is missing or was edited")
        if rerun.reasons or rerun.inputs_from:
            reruns[name] = rerun
    return list(reruns.values())


def _note_change(
    rerun: Rerun,
    dep: Any,
    stages: list[Any],
    known: Mapping[Path, str],
    earlier: Mapping[str, Rerun],
) -> None:
    """Add to `rerun` how one of its stage's dependencies has changed, or may change."""
    path = Path(dep.def_path)
    if path in known:
        if known[path] != dep.hash_info.value:
            _add(rerun.reasons, _setting_changed(path))
        return

    outs = [out for stage in stages for out in stage.outs if _overlap(path, Path(out.def_path))]
    running = [earlier[_name(out.stage)] for out in outs if _name(out.stage) in earlier]
    running = [maker for maker in running if not _leaves_alone(maker, path)]
    if running:
        for maker in running:
            _add(rerun.inputs_from, maker.stage)
        return

    if outs and Path(outs[0].def_path) == path:  # DVC restores an output that is not checked out
        has_changed = outs[0].hash_info != dep.hash_info
    elif outs and not dep.exists:
        has_changed = False
    else:
        has_changed = bool(dep.status())
    if has_changed:
        _add(rerun.reasons, f"{path} has changed")


def _setting_changed(path: Path) -> str:
    if path.stem == WHOLE or path.name == "settings.json":
        return "the settings have changed"
    if path.parent.name == "sections":
        return f"`{path.stem}` has changed"
    return f"{path} has changed"


def _leaves_alone(maker: Rerun, path: Path) -> bool:
    """Say whether `maker` runs only for another `model`, and `path` is the other encoders."""
    for_model = [_setting_changed(section_file("", MODEL))]
    return maker.reasons == for_model and path.parts[-2:] == ("encoders", "fixed")


def _overlap(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)


def _name(stage: Any) -> str:
    return str(stage.name).partition("@")[0]


def _add(items: list[str], item: str) -> None:
    if item not in items:
        items.append(item)
