import pytest

from kvtransfer.evaluate import Arm, interval, word_f1


def test_f1_counts_words_and_chinese_characters():
    assert word_f1("The Shah Alam.", ["Klang", "shah alam"]) == 1
    assert word_f1("在蒲种", ["蒲种"]) == pytest.approx(0.8)
    assert word_f1("", ["Ipoh"]) == 0


def test_intervals_resample_whole_contexts_and_pair_the_arms():
    worse, better = (Arm([[gain + 0.5 * (number % 2)] * 25 for number in range(16)]) for gain in (0, 0.1))
    # 16 draws with a deviation of 0.25 give ±0.12; 400 independent questions would give ±0.02.
    assert interval(worse.resampled_f1()) == pytest.approx([0.125, 0.375], abs=0.035)
    assert interval(better.resampled_f1() - worse.resampled_f1()) == [0.1, 0.1]
