"""Makes routing/data/dictionary from WordNet 3.0 and Wordnet Bahasa, as NLTK's data package lays them out.

pip install wordfreq
python -m training.dictionary NLTK_DATA/corpora
"""

import gzip
import re
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from wordfreq import zipf_frequency

from routing.dictionary import FOLDER, OTHER, QUALITY, THING

FILES = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
# WordNet's numbers for animals, artefacts, parts of the body, foods, plants and substances.
THINGS = {5, 6, 8, 13, 20, 27}
RAREST = 2.0  # on the Zipf scale, where 3 is once in a million words
MOST_MEANINGS, MOST_SYNONYMS = 5, 3
INDONESIAN_WEIGHT = 0.5
PLAIN = re.compile("[a-z]{2,}(?:[ -][a-z]{2,})?")


@dataclass(frozen=True)
class Synset:
    words: list[str]
    kind: str


def synsets_in(wordnet: Path) -> dict[str, Synset]:
    synsets = {}
    for letter, name in FILES.items():
        for fields in _rows(wordnet / f"data.{name}"):
            written = fields[4 : 4 + 2 * int(fields[3], 16) : 2]
            words = [re.sub(r"\(.*", "", word).replace("_", " ") for word in written]
            kind = THING if int(fields[1]) in THINGS else QUALITY if letter == "a" else OTHER
            synsets[f"{fields[0]}-{letter}"] = Synset([word for word in words if _is_usual(word)], kind)
    return synsets


def _rows(path: Path) -> list[list[str]]:
    return [line.split() for line in path.read_text(encoding="utf-8").splitlines() if not line.startswith(" ")]


def _is_usual(word: str) -> bool:
    return bool(PLAIN.fullmatch(word)) and zipf_frequency(word, "en") >= RAREST


def senses_in(wordnet: Path) -> dict[str, dict[str, float]]:
    """For each English word, the share of its uses that each synset has."""
    counts = {fields[0].partition("%")[0] + fields[1]: int(fields[3]) for fields in _rows(wordnet / "index.sense")}
    weights: dict[str, dict[str, float]] = defaultdict(dict)
    for letter, name in FILES.items():
        for fields in _rows(wordnet / f"index.{name}"):
            for rank, offset in enumerate(fields[-int(fields[2]) :], 1):
                # Most senses were never counted. They are listed with the commonest first, and nouns are commonest.
                guess = (3 if letter == "n" else 1) / rank
                weight = guess + counts.get(fields[0] + offset, 0) ** 0.5
                weights[fields[0].replace("_", " ")][f"{offset}-{letter}"] = weight
    return {word: {key: w / sum(found.values()) for key, w in found.items()} for word, found in weights.items()}


def english_rows(synsets: dict[str, Synset], senses: dict[str, dict[str, float]]) -> dict[str, tuple[str, list[str]]]:
    rows = {}
    for word in filter(_is_usual, senses):
        kinds: Counter[str] = Counter()
        for key, share in senses[word].items():
            kinds[synsets[key].kind] += share * (3 if synsets[key].kind == THING else 1)
        usual = max(senses[word], key=senses[word].__getitem__)
        synonyms = [other for other in synsets[usual].words if other != word and senses[other][usual] > 0.3]
        # A fridge is listed as an "electric refrigerator".
        heads = [other.split()[-1] for other in synonyms if synsets[usual].kind == THING and " " not in word]
        synonyms = [other for other in dict.fromkeys([*heads, *synonyms]) if other.isalpha() and other != word]
        rows[word] = kinds.most_common(1)[0][0], synonyms[:MOST_SYNONYMS]
    return rows


def malay_rows(corpora: Path, synsets: dict[str, Synset], senses: dict[str, dict[str, float]]) -> dict[str, list[str]]:
    """Wordnet Bahasa was matched by machine, so a meaning ranks by how much of that English word's use it explains."""
    scores: dict[str, Counter[str]] = defaultdict(Counter)
    for code, weight in (("zsm", 1), ("ind", INDONESIAN_WEIGHT)):
        lemmas = defaultdict(list)
        for line in (corpora / f"omw-1.4/msa/wn-data-{code}.tab").read_text(encoding="utf-8").splitlines():
            key, kind, word = line.split("\t")[:3]
            if kind.endswith(":lemma") and key in synsets and PLAIN.fullmatch(word):
                lemmas[key].append(word.replace("-", " "))
        for key, words in lemmas.items():
            for english in synsets[key].words:
                commonness = min(zipf_frequency(english, "en"), 4.5) ** 2 * (1 if english.isalpha() else 0.15)
                commonness *= 1 if key.endswith("n") else 0.6  # it lists "dental" for "gigi", as well as "tooth"
                for word in words:
                    scores[word][english] += weight * senses[english][key] ** 0.7 * commonness / len(words) ** 0.5
    best = {word: found.most_common(MOST_MEANINGS) for word, found in scores.items()}
    return {word: [english for english, score in top if score > top[0][1] / 4] for word, top in best.items()}


def write(name: str, rows: dict[str, tuple[str, list[str]]]) -> None:
    lines = (f"{word}\t{kind}\t{'/'.join(meanings)}\n" for word, (kind, meanings) in sorted(rows.items()))
    (FOLDER / f"{name}.tsv.gz").write_bytes(gzip.compress("".join(lines).encode(), mtime=0))


def main(corpora: Path) -> None:
    synsets, senses = synsets_in(corpora / "wordnet"), senses_in(corpora / "wordnet")
    english = english_rows(synsets, senses)
    malay = malay_rows(corpora, synsets, senses)
    write("english", english)
    write("malay", {word: (english[meanings[0]][0], meanings) for word, meanings in malay.items()})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
