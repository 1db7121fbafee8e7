"""A user's labelled files: is a phrase a country, a date or an amount? The labels are awkward."""

import random
import shutil

import pandas as pd

from pivotlab.classification.learners.stand_ins import stand_in
from pivotlab.translation.corpus.sources.phrases import draw_item, render

SCRIPT, FORMULA, ARABIC = "<script>alert(1)</script>", "=1+1", "بلد!"
EVERY_EXAMPLE = "-S finetune.learner=finetune -S finetune.held_out=null"
LABELS = {"date": SCRIPT, "amount": FORMULA, "country": ARABIC}


def _item(rng, kind):
    """Draw a phrase that differs in German, since a test row with a training text is left out."""
    item = draw_item(rng, kind)
    is_same = render([item], "de").casefold() == render([item], "en").casefold()
    return _item(rng, kind) if is_same else item


def labelled(language, count, seed):
    """With one seed, every language has the same examples."""
    rng = random.Random(seed)
    kinds = rng.choices(list(LABELS), k=count)
    texts = [render([_item(rng, kind)], language) for kind in kinds]
    return pd.DataFrame({"text": texts, "label": map(LABELS.get, kinds), "language": language})


def unseen(languages, count, seed, train):
    """Parallel examples whose text `train` lacks in every language, so that none is left out."""
    drawn = [labelled(code, 2 * count, seed) for code in languages]
    seen = sum(rows.text.isin(train.text) for rows in drawn)
    return pd.concat([rows[seen == 0].head(count) for rows in drawn], ignore_index=True)


class OwnData:
    def __init__(self, folder, study):
        self.folder, self.engine = folder, study / "models" / "tiny"
        self.encoder = shutil.copytree(stand_in("minilm").folder, folder / "encoder")
        self.train = labelled("en", 160, 1)
        self.train.to_csv(folder / "train.csv", index=False)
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
            f"{EVERY_EXAMPLE} "
            "-S finetune.accumulate=1 -S finetune.epochs=10 -S finetune.augmented_epochs=10"
        )
