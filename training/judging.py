"""Trains the large model's head on the close calls that `training.judge` last wrote down.

SUPPORTBOT_LARGE_MODEL=NAME python -m training.judging [MOST_CALLS]

The model's states are kept in the cache as they come, so a stopped run resumes.
"""

import json
import random
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from kvtransfer.chat import Turn
from kvtransfer.files import fingerprint
from routing.encoding import Vectors
from supportbot.models import judging
from supportbot.models.files import JUDGING, locate_pair, shipped_file
from supportbot.models.head import Head
from supportbot.models.loaded import LoadedPair
from supportbot.preferences import THRESHOLDS
from supportbot.settings import load_settings
from training.judge import CLOSE_CALLS, FOLDS
from training.triage import REPLY

PENALTIES = (300, 1_000, 3_000, 10_000)
LEAST_GAIN = 0.02  # of the log loss; less is not worth the seconds that a customer would wait
EARLIER_TURNS = 1


def features_of(models: LoadedPair, calls: Sequence[dict], folder: Path) -> Iterator[Vectors]:
    cache = models.large.new_cache()
    models.large.read(cache, models.prefix)
    folder.mkdir(parents=True, exist_ok=True)
    for number, call in enumerate(calls, 1):
        said = call["turns"][-1 - EARLIER_TURNS :]
        history = models.history([turn for text in said for turn in (Turn("user", text), REPLY)][:-1])
        path = (
            folder / f"{fingerprint(models.large.revision, history, call['claims'], judging.SHOWN, judging.ASKED)}.npy"
        )
        if not path.exists():
            np.save(path, judging.features_of(models.large, models.chat, cache, call["claims"], history))
            print(f"{number} of {len(calls)}", file=sys.stderr, flush=True)
        yield np.load(path)


def fit(features: Vectors, priors: Vectors, labels: Vectors, penalty: float) -> Head:
    """Logistic regression on top of the judge's own odds."""
    middle, spread = features.mean(0), features.std(0) + 1e-6
    scaled, offsets = torch.tensor((features - middle) / spread), torch.tensor(priors).logit()
    weights, bias = torch.zeros(scaled.shape[1], requires_grad=True), torch.zeros(1, requires_grad=True)
    optimiser = torch.optim.LBFGS([weights, bias], max_iter=60, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        odds = offsets + scaled @ weights + bias
        value = torch.nn.functional.binary_cross_entropy_with_logits(odds, torch.tensor(labels), reduction="sum")
        value = value + penalty / 2 * weights.square().sum()
        value.backward()
        return value

    optimiser.step(loss)
    unscaled = (weights.detach().numpy() / spread)[:, None]
    return Head(unscaled, bias.detach().numpy() - middle @ unscaled)


def report(name: str, chances: Vectors, labels: Vectors, owners: Vectors) -> float:
    """Returns the log loss."""
    loss = -np.mean(np.log(np.where(labels, chances, 1 - chances)))
    best = [np.flatnonzero(owners == owner)[chances[owners == owner].argmax()] for owner in np.unique(owners)]
    sent = [labels[best][chances[best] >= threshold] for threshold in THRESHOLDS.values()]
    print(
        f"{name}: log loss {loss:.3f}; right and wrong at each threshold:",
        [(int(s.sum()), int((1 - s).sum())) for s in sent],
    )
    return float(loss)


def main(most: int) -> None:
    settings = load_settings()
    models = LoadedPair(locate_pair(settings), settings)
    calls = [json.loads(line) for line in (settings.cache / CLOSE_CALLS).read_text(encoding="utf-8").splitlines()]
    random.Random(0).shuffle(calls)
    calls = calls[:most]
    features = np.concatenate(list(features_of(models, calls, settings.cache / "close-calls")))
    priors, labels = (
        np.array([each for call in calls for each in call[name]], np.float32) for name in ("priors", "labels")
    )
    owners = np.array([number for number, call in enumerate(calls) for _ in call["claims"]])
    folds, losses = np.array([calls[owner]["fold"] for owner in owners]), {}
    alone = report("the judge alone", priors, labels, owners)
    for penalty in PENALTIES:
        chances = np.zeros(len(labels))
        for hidden in (folds == fold for fold in range(FOLDS)):
            head = fit(features[~hidden], priors[~hidden], labels[~hidden], penalty)
            chances[hidden] = judging.revised(head, features[hidden], priors[hidden])
        losses[penalty] = report(f"penalty {penalty}", chances, labels, owners)
    penalty = min(losses, key=losses.__getitem__)
    if losses[penalty] > (1 - LEAST_GAIN) * alone:
        sys.exit("No head was saved: on shops that it was not shown, it does no better than the judge alone.")
    fit(features, priors, labels, penalty).save(shipped_file(JUDGING, models.large.name))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else sys.maxsize)
