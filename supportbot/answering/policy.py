"""Answers quoted from the FAQ and policies. The owner's words are quoted, never rewritten."""

import re
from collections.abc import Sequence, Set
from dataclasses import replace

from routing.lexicon import Kind
from routing.passages import Hit
from routing.tiers import Tier
from routing.tokens import Token, has, read, terms_of
from supportbot.answering import cues
from supportbot.answering.desk import text_of
from supportbot.answering.drafts import POLICY_APPLIED, Answer, Draft, Option
from supportbot.answering.enquiry import Enquiry, clauses, is_question
from supportbot.answering.guides import premise_of
from supportbot.answering.wording import say

WEAKEST = 0.36  # below this, a passage is not offered as an answer
SURE = 0.6
FEW_PASSAGES = 4
KEY_TERM_BONUS = 0.05
FAINT_TERMS = terms_of(read("after, before, ago, first, price, sell, buy, bought, new, use, home, many"))
CLEAR_LEAD = 0.08  # over the runner-up, for a lookup with no model
INTENT_BONUS = 0.12
SHORT_QUOTE, LONG_QUOTE = 380, 620  # characters
_LEANS_ON_QUESTION = re.compile(
    r"(yes|no|ya|tidak|tak|boleh|ada|tiada|sorry|maaf|[是不有没可])\b|^\W*(RM)?\d", re.IGNORECASE
)


def _search(enquiry: Enquiry, tokens: Sequence[Token], text: str | None = None) -> dict[int, Hit]:
    # A product's size and brand say nothing about which rule applies to it, and its kind says little.
    named = {id(t): t for item in enquiry.items if not item.is_guess for t in item.tokens}
    tokens = [t for t in tokens if id(t) not in named or t.kind in (Kind.NOUN, Kind.ATTRIBUTE, Kind.WORD)]
    if has(tokens, r"(?:cash|pay) (?:\w+ ){0,3}(?:time|when|after|at) (?:\w+ ){0,2}(?:arrive|delivery)"):
        tokens += read("cod")
    faint = terms_of(named.values()) | FAINT_TERMS
    hits = enquiry.desk.passages.search(text or " ".join(token.text for token in tokens), tokens, faint, limit=30)
    return {hit.number: hit for hit in hits}


def best_passages(enquiry: Enquiry, part: Sequence[Token] | None = None) -> list[Hit]:
    """Passages for the whole message, or for one part of it, the best first."""
    hits = _search(enquiry, part) if part else _search(enquiry, enquiry.carried + enquiry.tokens, enquiry.text)
    asked = _search(enquiry, enquiry.asked) if not part and enquiry.asked is not enquiry.tokens else hits
    ranked, key_terms = [], _key_terms(enquiry)
    for number, hit in hits.items():
        theirs, ours = enquiry.desk.passage_intents[number].scores, enquiry.prediction.scores
        agreement = min(sum(max(theirs[intent], 0) * max(ours[intent], 0) for intent in ours), 0.5) * 2
        alone = asked[number].score if number in asked else 0
        score = max(0.6 * hit.score + 0.4 * alone, 0.85 * alone)  # the story may be beside the point
        score += INTENT_BONUS * agreement + KEY_TERM_BONUS * min(len(hit.shared & key_terms), 2)
        ranked.append(Hit(number, score, hit.shared))
    return sorted(ranked, key=lambda hit: -hit.score)


def add_quotes(enquiry: Enquiry, draft: Draft, numbers: Sequence[int]) -> Draft:
    passages = [(enquiry.desk.quotable[n], enquiry.desk.passage_languages[n]) for n in numbers]
    foreign = [
        language
        for passage, language in passages
        if language != draft.language and draft.language not in passage.wordings
    ]
    if foreign:
        draft.add(
            "quoted", language=say(draft.language, f"language_{foreign[0] if foreign[0] in ('ms', 'zh') else 'en'}")
        )
    for passage, _ in passages:
        text = passage.wordings.get(draft.language) or text_of(passage)
        # "Yes" answers the FAQ's question, which may be the opposite of the customer's, or about another case.
        # An added answer's question may be another customer's own words.
        has_public_question = passage.question and not passage.is_added
        leans_on_question = has_public_question and (_LEANS_ON_QUESTION.match(text) or premise_of(passage))
        if leans_on_question and draft.language not in passage.wordings:
            text = f"_{passage.question}_\n{text}"
        draft.add_text(text, passage)
    return draft.add("quoted_help") if foreign else draft


def _length(enquiry: Enquiry, numbers: Sequence[int]) -> int:
    return sum(len(text_of(p)) + len(p.question) for p in (enquiry.desk.quotable[n] for n in numbers))


def has_situation(enquiry: Enquiry) -> bool:
    """Whether it applies a rule to the customer's own case, where one clause is seldom the whole answer."""
    is_told = enquiry.says("if|bought|my|ago|already") or bool(enquiry.items)
    return enquiry.is_long or (is_told and len(enquiry.tokens) > 13)


def _with_companions(enquiry: Enquiry, first: Hit, hits: Sequence[Hit]) -> list[int]:
    """The passage, then those that answer the message's other questions or speak to what it leaves out."""
    passages, is_situation = enquiry.desk.quotable, has_situation(enquiry)
    wanted, uncovered = [first.number], _key_terms(enquiry) - first.shared
    if is_situation and terms_of(read(passages[first.number].section)) & _key_terms(enquiry):
        wanted += [n for n, passage in enumerate(passages) if passage.section == passages[first.number].section][:4]
    for hit in hits[:8] if is_situation else ():
        if hit.shared & uncovered:
            wanted.append(hit.number)
            uncovered -= hit.shared
    parts = [clause for clause in clauses(enquiry.asked) if is_question(clause) and len(terms_of(clause)) > 1]
    for part in parts if len(parts) > 1 else ():
        wanted += [hit.number for hit in best_passages(enquiry, part)[:1] if hit.score >= WEAKEST + 0.08]
    wanted += [hit.number for hit in hits[:3] if hit.score >= first.score - 0.05]
    if is_situation:  # the other clauses under the same heading qualify the first
        sections = {passages[number].section for number in wanted[:2] if not passages[number].question} - {""}
        wanted += [
            hit.number for hit in hits if passages[hit.number].section in sections and hit.score > first.score / 2
        ]
    chosen = [first.number]
    for number in wanted:
        if number not in chosen and _length(enquiry, [*chosen, number]) <= (
            LONG_QUOTE if is_situation and (enquiry.is_long or enquiry.items) else SHORT_QUOTE
        ):
            chosen.append(number)
    return chosen


def _key_terms(enquiry: Enquiry) -> set[str]:
    """Words of the message that single out a few passages: "lightning", "compressor", "unopened"."""
    named = terms_of(token for item in enquiry.items for token in item.tokens)
    telling = [t for t in enquiry.tokens if re.fullmatch(f"{cues.POLICY}|business", t.gloss)] + enquiry.unlisted
    return {term for term in terms_of(telling) - named if 0 < enquiry.desk.passages.holders(term) <= FEW_PASSAGES}


def speaks_to(enquiry: Enquiry, hit: Hit) -> bool:
    """Whether a passage shares the question's topic, and not merely "price" or "sell"."""
    things = terms_of(token for token in enquiry.asked if token.kind is Kind.NOUN)
    if enquiry.desk.quotable[hit.number].is_added and not things <= enquiry.desk.passages.terms[hit.number]:
        return False  # it was written for one question, about one thing
    if enquiry.is_about("availability") and enquiry.asks("stock") and not hit.shared & terms_of(read("stock sell")):
        return False
    if enquiry.unlisted and enquiry.is_about("price", "availability") and not has(enquiry.rest, cues.POLICY):
        is_on_trade = has(read(enquiry.desk.passages.glosses[hit.number]), r"sell|stock|have|can|rent|price|rm[\d.]+")
        return is_on_trade and all(set(token.terms) <= hit.shared for token in enquiry.unlisted)
    if hit.shared & enquiry.topic or (hit.shared and hit.score >= SURE):
        return True
    return not enquiry.topic and len(hit.shared) > 1


def answer_policy(enquiry: Enquiry, weakest: float = WEAKEST, about: Set[str] = frozenset()) -> Answer | None:
    """Passages that share a term in `about` get a head start."""
    hits = best_passages(enquiry)
    hits = sorted(
        (replace(h, score=h.score + CLEAR_LEAD * bool(h.shared & about)) for h in hits), key=lambda hit: -hit.score
    )
    # A long story dilutes every score, so there it is enough to share a word of policy with the question.
    allowance = 0.1 if enquiry.is_long and hits and hits[0].shared & _key_terms(enquiry) & enquiry.topic else 0
    fitting = [hit for hit in hits[:3] if hit.score >= weakest - allowance and speaks_to(enquiry, hit)]
    if not fitting:
        return None
    is_situation = has_situation(enquiry)
    close = [hit for hit in fitting if hit.score > fitting[0].score - CLEAR_LEAD * (2 if is_situation else 1)]
    options = [
        Option(
            add_quotes(enquiry, enquiry.draft(), _with_companions(enquiry, hit, hits)),
            claim_of(enquiry, hit.number),
            hit.score,
        )
        for hit in close
    ]
    if is_situation:
        return Answer(options, Tier.LARGE, why_large=POLICY_APPLIED)
    return Answer(options, Tier.SMALL if len(options) > 1 else Tier.LOOKUP)


def claim_of(enquiry: Enquiry, number: int) -> str:
    passage = enquiry.desk.quotable[number]
    return text_of(passage) if enquiry.desk.passage_languages[number] == "en" else enquiry.desk.passages.glosses[number]


def add_side_answers(enquiry: Enquiry, draft: Draft) -> None:
    """A price question often brings a second one along: "and can I pay by card?"."""
    for part in clauses(enquiry.asked):
        if has(part, f"{cues.PAYMENT}|{cues.RETURN}|{cues.TERMS}") and is_question(part) and not has(part, cues.TOTAL):
            hits = [hit for hit in best_passages(enquiry, part)[:1] if hit.score >= WEAKEST + 0.05]
            if hits and len(draft.text) < 500:
                draft.extend(add_quotes(enquiry, enquiry.draft(), [hits[0].number]))
