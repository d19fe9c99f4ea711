"""Whether a reply agrees to what was read back. In doubt it does not: the worst that follows is a second asking."""

import re
from collections.abc import Sequence

from routing.lexicon import Kind
from routing.questions import is_question
from routing.text import normalise
from routing.tokens import Token, has

_CONFIRMS = (
    r"confirm(?:ed)?|cfm|konfem|comfirm|proceed|go ahead|agreed?|accept(?:ed)?|deal|book it|"
    r"(?:ter|t)uskan|teruskan|sah(?:kan)?|setuju|确认|确定|同意|接受|没问题|没错|就这样"
)
_YESES = (
    r"y|yes|ye[sp]+|yeah?|yup|ok(?:ay|ie|ey|i|k)?|k|sure|correct|right|perfect|alright|fine|can|good|great|please do|"
    r"no problem|ya|ye|yer|betul|btul|boleh|blh|baik(?:lah)?|on|ha+h?|orait|好|可以|对|是的?|行|要"
)
_NOES = r"no|nope|nah|wrong|tak|tidak|x|bukan|salah|jangan|不对|不是|不行|不要|不用|错了"
_GIVES_UP = (
    r"never ?mind|nvm|forget it|no need|no thanks?|dont want|not now|next time|changed? (?:of|my) mind|cancel|"
    r"(?:tak|x) ?(?:jadi|payah|nak|pe|apa)|xyah|lain kali|batal(?:kan)?|"
    r"算了|不要了|不用了|不需要|下次|取消|不[订约买]了"
)
# Any of these makes a yes conditional, or puts it off.
_HEDGES = "not|cannot|without|no need|but|if|or|later|wait|first|wrong|exchange|originally|extra|less|more|cancel"
_PUTS_OFF = re.compile(r"\b(?:think|ask|check|maybe|see how|fikir|tanya|tengok|mungkin)\b|考虑|想想|想一|问|看看|再说")
_NO_HEDGE = re.compile(r"no problem|no prob|takde masalah|tiada masalah|没问题|没错")
MOST_OTHER_WORDS = 3


def _holds(pattern: str, text: str) -> bool:
    return bool(re.search(rf"(?<![a-z0-9])(?:{pattern})(?![a-z0-9])", normalise(text)))


def confirms(text: str) -> bool:
    """A word that can only mean agreement, where "ok" may mean no more than "I have read that"."""
    return _holds(f"{_CONFIRMS}|yes|ya", text)


def is_yes(text: str, tokens: Sequence[Token]) -> bool:
    plain = normalise(text)
    if not (_holds(f"{_CONFIRMS}|{_YESES}", text) or plain.strip()[:1] in ("👍", "👌", "✅")):
        return False
    is_hedged = has(tokens, _HEDGES) and not _NO_HEDGE.search(plain)
    unasking = [token for token in tokens if token.gloss != "can"]  # "boleh" alone is a yes
    if is_hedged or _PUTS_OFF.search(plain) or is_question(unasking):
        return False
    others = [token for token in tokens if token.terms and token.gloss not in ("decide", "book", "order", "accept")]
    has_figures = any(token.value or token.kind is Kind.CODE for token in others)
    return len(others) <= MOST_OTHER_WORDS and not has_figures


def is_no(text: str, tokens: Sequence[Token]) -> bool:
    """With nothing to say what is wrong."""
    is_bare = not any(token.terms and token.gloss != "wrong" for token in tokens)
    return is_bare and _holds(_NOES, _NO_HEDGE.sub("", normalise(text))) and not is_question(tokens[:-1])


def gives_up(text: str) -> bool:
    return _holds(_GIVES_UP, text)
