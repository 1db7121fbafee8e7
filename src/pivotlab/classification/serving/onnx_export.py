"""A run's kept classifiers as ONNX, for a service that has neither pivotlab nor torch.

Each classifier is run through the script that goes with the export, and compared with the model
that `compare` scored.
"""

import shutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean
from typing import Any

import onnx
from tokenizers import Tokenizer

from pivotlab.classification.data.examples import Example
from pivotlab.classification.data.splits import ORIGINAL
from pivotlab.classification.learners import int8, probe
from pivotlab.classification.learners.pooling import Pooling
from pivotlab.classification.methods import Method
from pivotlab.classification.probabilities import likeliest
from pivotlab.classification.serving import classify
from pivotlab.classification.serving.deployment import Deployment
from pivotlab.classification.serving.export import head_weights
from pivotlab.classification.serving.onnx_graphs import finetuned_head, probe_head, with_pooling
from pivotlab.core.digests import digest
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_json, write_lines
from pivotlab.core.languages import ENGLISH, LANGUAGES
from pivotlab.core.manifests import MANIFEST, Format
from pivotlab.core.sampling import evenly_spaced
from pivotlab.core.varieties import any_language, bcp47
from pivotlab.runtime import hardware
from pivotlab.translation.corpus.sources import phrases

EXPORT = Format("export", 1)
OTHER = "other"  # what an export calls any language that its run does not list
AGREEMENT = 98  # the least percentage of the scored model's labels that an export repeats
ENOUGH = 200  # the fewest texts of the user's that can show that int8 is good enough
_CHECKED, _GENERATED = 2000, 100  # the most texts of the user's for a classifier, or else phrases
_DIFFERENCE = 0.01  # the most by which a probability may differ in the scored precision
_README = """\
# A classifier that `pivotlab export` wrote

`pip install -r requirements.txt` installs onnxruntime and tokenizers, in the versions with which
this export was checked. Then, in this folder:

```python
from classify import Classifier

classifier = Classifier(".")
print(classifier.label({texts}, language="{language}"))
print(classifier.probabilities({texts}, language="{language}"))
```

`language` is one of: {languages}. It chooses the classifier and its calibration.
`pivotlab.json` lists the labels, each language's classifier, and how the export was checked."""


@dataclass(frozen=True)
class Checked:
    """How an exported classifier compares with the model that was scored."""

    method: str
    precision: str
    texts: str  # what it was checked on: "given" or "generated"
    n: int
    agreement: float  # the percentage of equal labels
    largest_difference: float  # between two probabilities


def spelt(language: str) -> str:
    """Spell a run's language as an export does. The empty one stands for any other."""
    return bcp47(language) if language else OTHER


def classifiers_by_language(deployment: Deployment, languages: Sequence[str]) -> dict[str, str]:
    """Name each language's classifier. Raise an error if one of them cannot be exported."""
    classifiers, refused = {}, defaultdict(list)
    for language in languages:
        method = deployment.method_for(language)
        vote, *more = Method.parse(method).votes(language == deployment.source)
        if more or vote.translation != ORIGINAL:
            refused[method].append(spelt(language))
        else:
            classifiers[language] = vote.classifier
    if refused:
        kept = " and ".join(f"{name} for {', '.join(codes)}" for name, codes in refused.items())
        advice = "Run `pivotlab compare` with --keep and a method such as zero-shot"
        if classifiers:
            advice += f", or export with --languages {','.join(map(spelt, classifiers))}"
        raise PivotlabError(
            "An export holds neither an engine nor an ensemble, and this run keeps "
            f"{kept}. {advice}"
        )
    for name in classifiers.values():
        _require_exportable(name, deployment.folders[name])
    return classifiers


def _require_exportable(name: str, folder: Path) -> None:
    if not folder.is_dir():
        raise PivotlabError(f"{folder} is missing. Copy the run folder again")
    if not read_json(folder / MANIFEST)["labels"]:
        raise PivotlabError("A run for multiple choice cannot be exported. Use `pivotlab predict`")
    if int8.is_quantised(folder):
        if not (folder / int8.CONVERTED).is_dir():
            raise PivotlabError(
                f"{name} holds its encoder only in CTranslate2's format, which has no ONNX form. "
                "Run `pivotlab compare` again"
            )
    elif not int8.can_convert(folder):
        kind = read_json(folder / "config.json").get("model_type")
        raise PivotlabError(
            f"The encoder of {name}, of the type {kind}, cannot be exported. The usual forms of "
            "BERT, DistilBERT, RoBERTa, CamemBERT and XLM-R can, such as LaBSE and MiniLM"
        )


class Exporter:
    """Writes an export into an empty folder. `deployment` must run its classifiers as scored."""

    def __init__(self, deployment: Deployment, texts_per_example: int, out: Path) -> None:
        self._deployment, self._texts, self._out = deployment, texts_per_example, out
        self._encoders: dict[str, dict[str, Any]] = {}
        self._methods: dict[str, dict[str, Any]] = {}
        self._routes: dict[str, dict[str, Any]] = {}

    def write(self, classifiers: dict[str, str], given: Sequence[Example]) -> list[Checked]:
        """Export each language's classifier, and check it on the examples in its languages.

        An example whose language is `OTHER` counts for every classifier.
        """
        checks = []
        for name in dict.fromkeys(classifiers.values()):
            languages = [language for language in classifiers if classifiers[language] == name]
            examples = []
            for example in given:
                if example.language == OTHER:
                    examples.append(replace(example, language=languages[0]))
                elif example.language in languages:
                    examples.append(example)
            checks.append(self._export(name, languages, evenly_spaced(examples, _CHECKED)))
        shutil.copyfile(classify.__file__, self._out / "classify.py")
        pinned = [f"{name}=={version(name)}" for name in ("onnxruntime", "tokenizers")]
        write_lines(self._out / "requirements.txt", pinned)
        readme = _README.format(
            texts=", ".join(['"A text"', '"Its partner"'][: self._texts]),
            language=next(iter(self._routes)),
            languages=", ".join(self._routes),
        )
        write_lines(self._out / "README.md", readme.splitlines())
        self._write_manifest(checks)
        return checks

    def _export(self, name: str, languages: list[str], given: list[Example]) -> Checked:
        examples = given if given else _generated(languages, self._texts)
        scored = self._deployment.probabilities(examples, [x.language for x in examples])

        def check(precision: str) -> Checked:
            self._add(name, languages, precision)
            exported = classify.Classifier(self._out, hardware.cores())
            same, differences = [], []
            for example, expected in zip(examples, scored, strict=True):
                assert expected
                found = exported.probabilities(*example.texts, language=spelt(example.language))
                same.append(likeliest(found) == likeliest(expected))
                differences += [abs(found[label] - expected[label]) for label in expected]
            texts = "given" if given else "generated"
            return Checked(name, precision, texts, len(same), 100 * fmean(same), max(differences))

        is_quantised = int8.is_quantised(self._deployment.folders[name])
        if not is_quantised and len(given) >= ENOUGH:
            checked = check("int8")
            if checked.agreement >= AGREEMENT:
                return checked
        checked = check("int8" if is_quantised else "float32")
        if checked.agreement < AGREEMENT or not checked.largest_difference <= _DIFFERENCE:
            raise PivotlabError(
                f"Nothing was exported: as ONNX, {name} repeats {checked.agreement:.1f}% of "
                f"{checked.n} labels, and a probability differs by "
                f"{checked.largest_difference:.3f}. Use `pivotlab predict` for this run"
            )
        return checked

    def _add(self, name: str, languages: list[str], precision: str) -> None:
        """Write a classifier, in place of any earlier try, and leave the folder fit to be run."""
        folder = self._deployment.folders[name]
        facts, is_probe = read_json(folder / MANIFEST), (folder / probe.WEIGHTS).exists()
        if is_probe:
            trained = probe.Probe.load(folder)
            head = probe_head(trained, is_pair=self._texts == 2)
            pooling, skipped = trained.embedder.pooling, trained.embedder.skipped_tokens()
            centres = list(trained.centres)
        else:
            weights, activation = head_weights(folder)
            head = finetuned_head(weights, activation)
            pooling, skipped, centres = Pooling(["cls"]), 0, []
        onnx.save(head, self._out / f"{name}.onnx")
        self._methods[name] = {
            "encoder": self._add_encoder(folder, precision, pooling, skipped, facts["max_tokens"]),
            "embeds_apart": is_probe,
            "head": f"{name}.onnx",
            "labels": facts["labels"],
        }
        for language in languages:
            centre = language if language in centres else probe.OTHER
            temperature = self._deployment.temperature_for(language)
            self._routes[spelt(language)] = {
                "method": name,
                "centre": centres.index(centre) if centres else 0,
                "temperature": temperature if temperature else 1,
            }
        for unused in set(self._encoders) - {x["encoder"] for x in self._methods.values()}:
            shutil.rmtree(self._out / unused)
            del self._encoders[unused]
        self._write_manifest([])

    def _add_encoder(
        self, folder: Path, precision: str, pooling: Pooling, skipped: int, max_tokens: int
    ) -> str:
        """Write a classifier's encoder, unless another has the same. Return its folder's name."""
        new = self._out / int8.CONVERTED
        if int8.is_quantised(folder):
            shutil.copytree(folder / int8.CONVERTED, new)
        else:
            int8.convert(folder, self._out, pooling.reads_first_only, precision)
        facts = read_json(new / int8.FACTS)
        (new / int8.FACTS).unlink()
        encoder = onnx.load(new / int8.GRAPH, load_external_data=False)
        onnx.save(with_pooling(encoder, pooling, skipped), new / int8.GRAPH)
        tokenizer = Tokenizer.from_file(str(new / int8.TOKENIZER))
        tokenizer.no_padding()
        tokenizer.enable_truncation(min(max_tokens, facts["limit"]))
        tokenizer.save(str(new / int8.TOKENIZER), pretty=False)

        settings = {key: facts[key] for key in ("special", "unknown", "token_types")}
        settings.update(prompt=pooling.prompt, lower_case=pooling.lower_case)
        name = f"encoder-{digest(new, settings)[:8]}"
        if name in self._encoders:
            shutil.rmtree(new)
        else:
            new.rename(self._out / name)
            self._encoders[name] = settings
        return name

    def _write_manifest(self, checks: list[Checked]) -> None:
        EXPORT.write(
            self._out,
            command="export",
            texts=self._texts,
            languages=self._routes,
            methods=self._methods,
            encoders=self._encoders,
            checks=[asdict(check) for check in checks],
        )


def _generated(languages: list[str], texts_per_example: int) -> list[Example]:
    """Make up lists of dates, amounts and names, in each language that CLDR knows or in English."""
    meanings, examples = phrases.meanings("export"), []
    for language in islice(cycle(languages), max(_GENERATED, len(languages))):
        code = any_language(language) if language else ENGLISH
        if code not in LANGUAGES or not LANGUAGES[code].cldr:
            code = ENGLISH
        texts = [phrases.render(next(meanings), code) for _ in range(texts_per_example)]
        examples.append(Example("", tuple(texts), "", language=language))
    return examples
