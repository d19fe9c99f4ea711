"""Patterns over a message's English gloss that say what it asks for."""

PRICE = r"price|charge|expensive|how much(?! (?:day|hour|month|year|week|percent|star|left|stock|weight|watt|time))"
STOCK = r"stock|sold out|restock|left|sell"
SPECIFICATION = r"size|width|weight|spec|colour|star|watt|brand"
TOTAL = r"total|quotation|how much all|all (?:\w+ ){0,2}(?:how much|price)|all include|so how much"
DELIVERY = r"delivery|courier|runner|lorry"
ADD_ON = r"install|dismantle|disposal"
WARRANTY = r"warranty|cover"
COMPARISON = r"difference|vs|better|same"
ADVICE = r"recommend|better|which (?:\w+ ){0,4}(?:good|must)|(?:which|what) (?:\w+ ){0,2}for"
PAYMENT = (
    r"cod|instalment|deposit|credit card|debit card|card|cash|cheque|ewallet|qr|bank transfer|"
    r"pay method|pay (?:use|with|of)|how pay"
)
RETURN = r"return|refund|exchange|change of mind|cancel|unopened"
FAULT = (
    r"fault|damage|repair|check|claim|lightning|flood|surge|rat|lizard|insect|rust|scratch|missing|void|"
    r"labour|technician|visit|expired"
)
TERMS = (
    r"invoice|einvoice|reprint|member|voucher|dealer|tax|trade in|second hand|certified|halal|original|rent|reserve|"
    r"pickup|register|extend|parking|branch|overseas|minimum|age|owner"
)
POLICY = rf"{PAYMENT}|{RETURN}|{FAULT}|{TERMS}"
# A message with none of these may be leaning on the question before it.
ANY = "|".join(
    [PRICE, STOCK, SPECIFICATION, TOTAL, DELIVERY, ADD_ON, WARRANTY, COMPARISON, POLICY, "recommend|open|close|address"]
)
# Words that turn up in questions and passages of every kind, and so show no link between the two.
COMMONPLACE = (
    r"price|charge|total|stock|left|sell|buy|bought|order|use|new|include|home|big|small|normal|more|less|many|cheap|"
    r"today|tomorrow|time|day|month|how long|first|after|before|ago|self|size|labour|staff|money|afternoon|morning|pay"
)
