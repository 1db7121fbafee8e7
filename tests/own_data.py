"""A user's labelled files: is a phrase a country, a date or an amount? The labels are awkward."""

import random
import shutil

import pandas as pd

from pivotlab.classify.learners.stand_ins import stand_in
from pivotlab.corpus.sources.phrases import draw_item, render

SCRIPT, FORMULA, ARABIC = "<script>alert(1)</script>", "=1+1", "بلد!"
LABELS = {"date": SCRIPT, "amount": FORMULA, "country": ARABIC}


def labelled(language, count, seed):
    """With one seed, every language has the same examples."""
    rng = random.Random(seed)
    kinds = rng.choices(list(LABELS), k=count)
    texts = [render([draw_item(rng, kind)], language) for kind in kinds]
    return pd.DataFrame({"text": texts, "label": map(LABELS.get, kinds), "language": language})


class OwnData:
    def __init__(self, folder, study):
        self.folder, self.engine = folder, study / "models" / "tiny"
        self.encoder = shutil.copytree(stand_in("minilm").folder, folder / "encoder")
        labelled("en", 160, 1).to_csv(folder / "train.csv", index=False)
        labelled("en", 60, 2).to_csv(folder / "english.csv", index=False)
        tests = [labelled(code, 80, 2) for code in ("de", "hi")]
        pd.concat(tests).to_csv(folder / "test.csv", index=False)

    def models(self, test="test.csv", train="train.csv"):
        return (
            f"--train {self.folder / train} --test {self.folder / test} --engine {self.engine} "
            f"--encoder {self.encoder} --english-encoder {self.encoder}"
        )

    def options(self, test="test.csv", train="train.csv"):
        """Fine-tune everything. A miniature needs larger and more steps than the default."""
        return (
            f"{self.models(test, train)} "
            "-S finetune.recipe.learning_rate=0.001 -S finetune.freeze_embeddings=false "
            "-S finetune.accumulate=1 -S finetune.epochs=10 -S finetune.augmented_epochs=10"
        )
