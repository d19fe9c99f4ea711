"""Whether a text may state an amount of money, although it names no currency."""

import re

from routing.lexicon import Kind
from routing.text import normalise
from routing.tokens import read

_FOREIGN = re.compile(r"(?:\b(?:usd|sgd|rmb)|[$¥£€]) ?\d", re.ASCII)
_MONTHS = "jan|feb|ma[rc]|apr|ma[yi]|mei|ju[nl]|aug|ogos|sep|o[ck]t|nov|d[ei][cs]"
# Figures that are plainly something else: phone numbers, dates, postcodes, and the numbers of places and clauses.
_NO_AMOUNT = re.compile(
    rf"\+?\d(?:[ -]?\d){{8,}}|\b\d\d?(?:st|nd|rd|th|hb)? (?:{_MONTHS})[a-z]*(?: 20\d\d)?|\b\d{{5}} (?=[a-z])|"
    r"\b(?:no|lot|level|tingkat|aras|blo[ck]k?|jalan|jln|lorong|clause|fasal)\.? ?\d[\d./-]*|"
    r"(?m:^\d+\.\d* )|\d+ ?[年月日号楼]",
    re.ASCII,
)
LARGEST_SPELT_COUNT = 12  # "one of our staff" is no price, but "lima puluh" may be


def may_state_money(text: str, *, is_prose: bool) -> bool:
    """In prose, any figure that has no unit counts, since it is safer to hold a reply than to miss a price."""
    if any(token.kind is Kind.MONEY for token in read(text)) or _FOREIGN.search(normalise(text)):
        return True
    bare = (
        token for token in read(_NO_AMOUNT.sub(" ", normalise(text))) if token.kind is Kind.NUMBER and not token.unit
    )
    return is_prose and any(token.text[0].isdigit() or token.value > LARGEST_SPELT_COUNT for token in bare)
