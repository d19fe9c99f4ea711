"""Trains the small model's triage head, on the built-in examples and the last turns of the practice conversations.

SUPPORTBOT_SMALL_MODEL=NAME python -m training.triage
"""

from kvtransfer.chat import Turn
from routing.intents import Example, built_in_examples
from supportbot.models import triage
from supportbot.models.files import locate_pair, shipped_file
from supportbot.models.head import fit_ridge
from supportbot.models.loaded import LoadedPair
from supportbot.settings import load_settings
from training import practice

LONGEST = 200  # characters; reading the long stories too would double the time
REPLY = Turn("assistant", "It is RM20.")  # any will do: the head must only get used to there being earlier turns
HELD_OUT = 600  # conversations, from the last shops


def main() -> None:
    settings = load_settings()
    models = LoadedPair(locate_pair(settings), settings)
    cases = [case for folder in practice.shop_folders() for case in practice.cases_of(folder)]
    cases = [case for case in cases if sum(map(len, case.turns[-2:])) <= LONGEST]
    examples = [*built_in_examples(), *(Example(case.turns[-1], case.intent) for case in cases)]
    before = [[Turn("user", case.turns[-2]), REPLY] if len(case.turns) > 1 else [] for case in cases]
    before = [[]] * (len(examples) - len(cases)) + before
    conversations = [[*turns, Turn("user", example.text)] for turns, example in zip(before, examples, strict=True)]
    features, targets = triage.features_of(models, conversations), triage.targets_of(examples)
    trial = fit_ridge(features[:-HELD_OUT], targets[:-HELD_OUT], triage.PENALTY)
    right = trial(features[-HELD_OUT:]).argmax(1) == targets[-HELD_OUT:].argmax(1)
    print(f"{right.mean():.1%} of the intents are right, in shops that it was not shown")
    fit_ridge(features, targets, triage.PENALTY).save(shipped_file(triage.JOB, models.small.name))


if __name__ == "__main__":
    main()
