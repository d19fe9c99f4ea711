"""A last look at an answer on offers, whichever handler wrote it."""

from routing.mentions import Mention
from routing.tokens import read, terms_of
from supportbot.answering.drafts import Answer, Draft
from supportbot.answering.enquiry import Enquiry, Item, question_part
from supportbot.answering.goods import ask_which
from supportbot.conversation.charges import spoken_of
from supportbot.conversation.doubts import is_described_further, names_another


def vetted(enquiry: Enquiry, answer: Answer) -> Answer:
    draft = answer.options[0].draft
    if draft.outcome != "answer":
        return answer
    if _guesses_in_a_grid(enquiry, draft):
        return Answer.of(enquiry.for_staff("no source"))
    request, catalogue = enquiry.offers.request, enquiry.desk.catalogue
    for thing, rows in _priced_in_spite_of_unread(enquiry, draft):
        if names_another(thing, request, catalogue):
            return ask_which(enquiry, [Item(rows, is_exact=False)]) or answer
        if is_described_further(thing, request, catalogue):
            draft.lead_with(enquiry.draft().add("closest"))
    totals = [option.draft for option in answer.options if option.draft.is_total]  # a model may pick any of them
    if any(_leaves_out_a_charge(enquiry, total) for total in totals):
        return Answer.of(enquiry.for_staff("no price", "quote_for_staff"), intent="quotation")
    if answer.intent == "price" and not draft.is_total:
        for tax in enquiry.desk.taxes:
            draft.add_text(tax.quote, tax)
    return answer


def _guesses_in_a_grid(enquiry: Enquiry, draft: Draft) -> bool:
    """The handlers for flat lists can settle on a cell whose column nobody named."""
    offers = enquiry.desk.catalogue.offers
    meant = {offers[row].source for line in enquiry.offers.state.lines for row in line.rows}
    cited = enquiry.desk.grid_cells.intersection(draft.sources)
    return bool(cited) and not (enquiry.offers.is_safe and cited <= meant)


def _priced_in_spite_of_unread(enquiry: Enquiry, draft: Draft) -> list[tuple[Mention, list[int]]]:
    """Each thing that it prices, with its offers, in a short message about goods that has words with no role."""
    request, offers = enquiry.offers.request, enquiry.desk.catalogue.offers
    known = {id(token) for item in enquiry.items for token in item.tokens}
    if request.topics or enquiry.is_long or all(id(request.tokens[position]) in known for position in request.unread):
        return []
    priced = [[row for row in sorted(thing.rows) if offers[row].source in draft.sources] for thing in request.things]
    return [(thing, rows) for thing, rows in zip(request.things, priced, strict=True) if rows]


def _leaves_out_a_charge(enquiry: Enquiry, draft: Draft) -> bool:
    desk = enquiry.desk
    priced = [offer for offer in desk.catalogue.offers if offer.source in draft.sources]
    in_names = terms_of(token for offer in priced for facet in offer.facets for token in read(facet.value))
    earlier = [question_part(tokens) for tokens in enquiry.earlier_tokens[-2:]]
    said = terms_of(token for tokens in (*earlier, enquiry.asked) for token in tokens)
    due = [*desk.taxes, *spoken_of(desk.knowledge.charges, said - in_names)]
    return any(charge.source not in draft.sources for charge in due)
