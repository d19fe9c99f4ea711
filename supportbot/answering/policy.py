"""Answers quoted from the FAQ and policies. The owner's words are quoted, never rewritten."""

import re
from collections.abc import Sequence

from routing.lexicon import Kind
from routing.passages import Hit
from routing.tiers import Tier
from routing.tokens import Token, terms_of
from supportbot.answering import cues
from supportbot.answering.desk import text_of
from supportbot.answering.drafts import Answer, Draft, Option
from supportbot.answering.enquiry import Enquiry, clauses, has, is_question
from supportbot.answering.wording import say

WEAKEST = 0.36  # below this, a passage is not offered as an answer
CLEAR_LEAD = 0.08  # over the runner-up, for a lookup with no model
INTENT_BONUS = 0.12
SHORT_QUOTE, LONG_QUOTE = 430, 700  # characters
_LEANS_ON_QUESTION = re.compile(
    r"(yes|no|ya|tidak|tak|boleh|ada|tiada|sorry|maaf|[是不有没可])\b|^\W*(RM)?\d", re.IGNORECASE
)


def _search(enquiry: Enquiry, tokens: Sequence[Token], text: str | None = None) -> dict[int, Hit]:
    # A product's size and brand say nothing about which rule applies to it.
    named = {id(t) for item in enquiry.items for t in item.tokens if t.kind is not Kind.NOUN}
    tokens = [token for token in tokens if id(token) not in named and token.kind is not Kind.PLACE]
    hits = enquiry.desk.passages.search(text or " ".join(token.text for token in tokens), tokens, limit=30)
    return {hit.number: hit for hit in hits}


def best_passages(enquiry: Enquiry, part: Sequence[Token] | None = None) -> list[Hit]:
    """Passages for the whole message, or for one part of it, the best first."""
    hits = _search(enquiry, part) if part else _search(enquiry, enquiry.carried + enquiry.tokens, enquiry.text)
    asked = _search(enquiry, enquiry.asked) if not part and enquiry.asked is not enquiry.tokens else hits
    ranked = []
    for number, hit in hits.items():
        theirs, ours = enquiry.desk.passage_intents[number].scores, enquiry.prediction.scores
        agreement = min(sum(max(theirs[intent], 0) * max(ours[intent], 0) for intent in ours), 0.5) * 2
        score = 0.6 * hit.score + 0.4 * (asked[number].score if number in asked else 0)
        ranked.append(Hit(number, score + INTENT_BONUS * agreement, hit.shared))
    return sorted(ranked, key=lambda hit: -hit.score)


def add_quotes(enquiry: Enquiry, draft: Draft, numbers: Sequence[int]) -> Draft:
    passages = [(enquiry.desk.knowledge.passages[n], enquiry.desk.passage_languages[n]) for n in numbers]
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
        # "Yes" answers the FAQ's question, which may be the opposite of the customer's.
        if passage.question and _LEANS_ON_QUESTION.match(text) and draft.language not in passage.wordings:
            text = f"_{passage.question}_\n{text}"
        draft.add_text(text, passage)
    return draft.add("quoted_help") if foreign else draft


def _length(enquiry: Enquiry, numbers: Sequence[int]) -> int:
    return sum(len(text_of(p)) + len(p.question) for p in (enquiry.desk.knowledge.passages[n] for n in numbers))


def has_situation(enquiry: Enquiry) -> bool:
    """Whether it applies a rule to the customer's own case, where one clause is seldom the whole answer."""
    is_told = enquiry.says("if|bought|my|ago|already") or bool(enquiry.items)
    return enquiry.is_long or (is_told and len(enquiry.tokens) > 13)


def _with_companions(enquiry: Enquiry, first: Hit, hits: Sequence[Hit]) -> list[int]:
    """The passage, then those that answer the message's other questions or speak to what it leaves out."""
    passages, index = enquiry.desk.knowledge.passages, enquiry.desk.passages
    is_situation = has_situation(enquiry)
    chosen, covered = [first.number], set(first.shared)
    wanted = [hit.number for hit in hits[:2] if hit.score >= first.score - 0.03]
    parts = [clause for clause in clauses(enquiry.asked) if is_question(clause) and len(terms_of(clause)) > 1]
    for part in parts if len(parts) > 1 else ():
        wanted += [hit.number for hit in best_passages(enquiry, part)[:1] if hit.score >= WEAKEST + 0.08]
    for hit in hits[:6]:
        is_sibling = (
            bool(passages[hit.number].section) and passages[hit.number].section == passages[first.number].section
        )
        news = sum(index.rarity(term) for term in hit.shared - covered)
        if (
            is_situation
            and hit.score >= 0.6 * first.score
            and (news > 2.5 or (is_sibling and not passages[hit.number].question))
        ):
            wanted.append(hit.number)
            covered |= hit.shared
    for number in wanted:
        if number not in chosen and _length(enquiry, [*chosen, number]) <= (
            LONG_QUOTE if is_situation else SHORT_QUOTE
        ):
            chosen.append(number)
    return chosen


def answer_policy(enquiry: Enquiry, weakest: float = WEAKEST) -> Answer | None:
    hits = best_passages(enquiry)
    if not hits or hits[0].score < weakest or not hits[0].shared:
        return None
    close = [hit for hit in hits[:3] if hit.score > hits[0].score - CLEAR_LEAD]
    options = [
        Option(
            add_quotes(enquiry, enquiry.draft(), _with_companions(enquiry, hit, hits)),
            claim_of(enquiry, hit.number),
            hit.score,
        )
        for hit in close
    ]
    return Answer(options, Tier.LARGE if has_situation(enquiry) else Tier.SMALL if len(options) > 1 else Tier.LOOKUP)


def claim_of(enquiry: Enquiry, number: int) -> str:
    passage = enquiry.desk.knowledge.passages[number]
    return text_of(passage) if enquiry.desk.passage_languages[number] == "en" else enquiry.desk.passages.glosses[number]


def add_side_answers(enquiry: Enquiry, draft: Draft) -> None:
    """A price question often brings a second one along: "and can I pay by card?"."""
    for part in clauses(enquiry.asked):
        if has(part, f"{cues.PAYMENT}|{cues.RETURN}|{cues.TERMS}") and is_question(part) and not has(part, cues.TOTAL):
            hits = [hit for hit in best_passages(enquiry, part)[:1] if hit.score >= WEAKEST + 0.05]
            if hits and len(draft.text) < 500:
                draft.extend(add_quotes(enquiry, enquiry.draft(), [hits[0].number]))
