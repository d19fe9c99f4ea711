import time

import pytest
import torch

from kvtransfer.decoding import draft, generate, generate_together, sample, score
from kvtransfer.errors import DeadlinePassed
from tests.tiny_models import read, tiny_model, tiny_network


def test_generation_matches_transformers_and_leaves_only_the_transcript(architecture, model, prompt):
    cache = read(model, prompt[:30])
    written = generate(model, cache, prompt[30:], max_tokens=8, stop_ids=())
    expected = tiny_network(architecture).generate(torch.tensor([prompt]), max_new_tokens=8, do_sample=False)
    assert written == expected[0, 40:].tolist()
    assert cache.token_ids == prompt[:30]
    assert generate(model, cache, prompt[30:], max_tokens=8, stop_ids={written[3]}) == written[:3]


def test_drafting_saves_passes_and_changes_no_token(monkeypatch):
    sizes = {"vocab_size": 12, "initializer_range": 0.08, "eos_token_id": None}  # so few words that it repeats itself
    model, prompt, passes = tiny_model("llama", **sizes), [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9], []
    logits = model.logits
    monkeypatch.setattr(model, "logits", lambda *a, **k: passes.append(1) or logits(*a, **k))
    written = generate(model, model.new_cache(), prompt, max_tokens=60, stop_ids=())
    expected = tiny_network("llama", **sizes).generate(torch.tensor([prompt]), max_new_tokens=60, do_sample=False)
    assert written == expected[0, len(prompt) :].tolist()
    assert 60 / 4 < len(passes) < 50


def test_a_draft_follows_the_longest_then_the_latest_match():
    assert draft([1, 2, 3, 4, 5, 9, 2, 6, 7, 8, 1, 2]) == [3, 4, 5]
    assert draft([2, 3, 2, 4, 2]) == [4, 2]
    assert draft([1, 2, 3]) == []


def test_questions_answered_together_get_the_answers_that_they_get_alone(model, prompt, sequences):
    cache, suffixes = read(model, prompt), [sequences[0], sequences[1][:3], sequences[2]]
    stop_ids = {generate(model, cache, suffixes[1], max_tokens=3, stop_ids=())[-1]}
    alone = [generate(model, cache, suffix, max_tokens=6, stop_ids=stop_ids) for suffix in suffixes]
    assert generate_together(model, cache, suffixes, max_tokens=6, stop_ids=stop_ids)[0] == alone
    assert [len(written) for written in alone] == [6, 2, 6]


def test_scores_are_the_candidates_log_probabilities(architecture, model, prompt):
    candidates = [[5], [9, 3, 4], [9, 8], [7, 3, 4], [9, 3, 1, 2], list(range(300))]
    network = tiny_network(architecture)
    expected = []
    for candidate in candidates:
        log_probabilities = network(torch.tensor([prompt + candidate])).logits[0, 39:].log_softmax(-1).detach()
        expected.append(pytest.approx([float(log_probabilities[at]) for at in enumerate(candidate)], abs=1e-3))
    cache = read(model, prompt[:30])
    assert score(model, cache, prompt[30:], candidates) == expected
    assert (model.tokens_processed, len(cache)) == (40 + 5 + 299, 30)  # what they share is read once


def test_samples_are_repeatable_and_hold_no_banned_token(model, prompt):
    cache = read(model, prompt[:1])
    first, again, other = (
        sample(model, cache, [[400], [401, 402]], tokens=9, banned=range(256), seed=seed) for seed in (1, 1, 2)
    )
    assert first == again != other
    assert [len(text) for text in first] == [10, 11]
    assert min(first[0] + first[1]) >= 256


def test_passed_deadline_stops_generation(model, prompt):
    cache = read(model, prompt)
    with pytest.raises(DeadlinePassed):
        generate(model, cache, [1], max_tokens=5, stop_ids=(), deadline=time.monotonic() - 1)
    assert cache.token_ids == prompt
