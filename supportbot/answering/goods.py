"""Answers from one row of the price list: price, stock, warranty and specifications."""

from collections.abc import Sequence
from datetime import date

from routing.lexicon import Kind
from routing.tokens import read, terms_of
from supportbot.answering import cues
from supportbot.answering.drafts import Answer, Draft
from supportbot.answering.enquiry import Enquiry, Item
from supportbot.answering.flat import Product
from supportbot.answering.items import MOST_CHOICES, wants_of
from supportbot.answering.price_lines import add_prices


def label(enquiry: Enquiry, number: int, among: Sequence[int] = ()) -> str:
    """A product's name, with the first of its details where the name alone does not tell it from the others."""
    product = enquiry.desk.products[number]
    has_size = any(token.kind is Kind.MEASURE for token in enquiry.desk.index.names[number])
    has_twin = any(n != number and enquiry.desk.products[n].title == product.title for n in among)
    first = (product.details or product.pack or product.code).split(", ")[0]
    is_size = not has_size and len(among) > 1 and first[:1].isdigit()
    return f"{product.title} ({first})" if first and (has_twin or is_size) else product.title


def ask_which(enquiry: Enquiry, items: Sequence[Item]) -> Answer | None:
    """A question back, if any item is unclear."""
    item = next((item for item in items if len(item.numbers) > 1 or not item.is_exact), None)
    if item is None:
        return None
    draft = enquiry.draft("ask").add("which_of" if item.is_exact else "nearest")
    for rank, number in enumerate(item.numbers[:MOST_CHOICES], 1):
        draft.add("choice", enquiry.desk.products[number], number=rank, product=label(enquiry, number, item.numbers))
    if len(item.numbers) > MOST_CHOICES:
        draft.add("more_choices")
    draft.focus = wants_of(enquiry, items)
    return Answer.of(draft)


def add_price(enquiry: Enquiry, draft: Draft, product: Product) -> None:
    if not add_prices(enquiry, draft, product):
        draft.extend(enquiry.for_staff("no price", "staff_quote", product=product.title))


def add_stock(enquiry: Enquiry, draft: Draft, product: Product) -> None:
    if product.in_stock is None or enquiry.desk.is_stock_stale(product, enquiry.now):
        draft.extend(enquiry.for_staff("no source" if product.in_stock is None else "stale source"))
        return
    key = (
        "in_stock_count"
        if product.stock
        else "in_stock"
        if product.in_stock
        else "to_order"
        if product.to_order
        else "out_of_stock"
    )
    day = enquiry.counted_on(product)
    draft.add(key, product, product=product.title, count=product.stock, day=day)
    if product.restock and (restock := date.fromisoformat(product.restock)) >= enquiry.now.date():
        draft.add("restock", product, day=restock)


def is_sold_out(enquiry: Enquiry, product: Product) -> bool:
    return product.in_stock is False and not enquiry.desk.is_stock_stale(product, enquiry.now)


def add_warranty(enquiry: Enquiry, draft: Draft, product: Product) -> None:
    if product.warranty_months:
        draft.add("warranty", product, product=product.title, months=product.warranty_months)
    else:
        draft.extend(enquiry.for_staff("no source"))


def described_terms(enquiry: Enquiry, number: int) -> set[str]:
    """The terms of the question that the product's specifications or remark speak to."""
    product, index = enquiry.desk.products[number], enquiry.desk.index
    return terms_of(enquiry.asked) & terms_of(index.details[number] + read(product.remark)) - terms_of(
        index.names[number]
    )


def details_of(enquiry: Enquiry, product: Product) -> str:
    """A remark was written for staff, so it is shown only when it speaks to what was asked."""
    is_asked_for = terms_of(enquiry.asked) & terms_of(read(product.remark)) - terms_of(read(product.title))
    return ", ".join(
        filter(
            None,
            [
                product.details,
                product.pack if any(map(str.isdigit, product.pack)) else "",
                product.remark if is_asked_for else "",
            ],
        )
    )


def facts_draft(enquiry: Enquiry, items: Sequence[Item]) -> Draft:
    """What the question asks of each product; price and stock if it asks nothing in particular."""
    draft = enquiry.draft()
    warranty, stock = enquiry.asks(cues.WARRANTY), enquiry.asks(cues.STOCK) or enquiry.is_about("availability")
    is_specification = enquiry.asks(cues.SPECIFICATION) or enquiry.is_about("product_advice")
    # In a question on specifications, "how much" asks for a size.
    is_price = bool(enquiry.carried) or not enquiry.is_about("product_advice") or not enquiry.topic
    price = enquiry.asks("price") or (enquiry.asks(cues.PRICE) and is_price and not (warranty or stock))
    for number in (number for item in items for number in item.numbers):
        product = enquiry.desk.products[number]
        details = details_of(enquiry, product)
        named = terms_of(token for item in items for token in item.tokens)
        wants_details = is_specification or described_terms(enquiry, number) - named or enquiry.asks("how many")
        is_open = not (price or warranty or stock or is_specification)
        if is_specification and not (price or warranty or stock or details) and enquiry.topic:
            return enquiry.for_staff("no source")
        if price or is_open or (product.price and (stock or not warranty)):
            add_price(enquiry, draft, product)
        if (
            (stock and (product.in_stock is not None or enquiry.asks("stock|left|restock")))
            or ((price or is_open) and is_sold_out(enquiry, product))
            or (is_open and product.in_stock and not enquiry.desk.is_stock_stale(product, enquiry.now))
        ):
            add_stock(enquiry, draft, product)
        if warranty:
            add_warranty(enquiry, draft, product)
        if details and (wants_details or is_open) and not (warranty and not is_specification):
            draft.add("details", product, product=product.title, details=details)
    return draft if draft.lines else enquiry.for_staff("no source")


def answer_goods(enquiry: Enquiry) -> Answer | None:
    items = enquiry.items
    is_lookup = enquiry.asks(f"{cues.PRICE}|{cues.STOCK}|{cues.SPECIFICATION}|{cues.WARRANTY}")
    if not items and not enquiry.unlisted:
        # An unknown word may be a product that we do not list; the last product's price would be the wrong answer.
        unknown = [t for t in enquiry.asked if t.kind in (Kind.UNKNOWN, Kind.CODE, Kind.ATTRIBUTE)]
        if unknown and enquiry.asks(f"{cues.PRICE}|{cues.STOCK}") and not enquiry.asks("it|this|that|warranty|star"):
            return None
        items = enquiry.recalled()
        if not items and is_lookup and len(unknown) <= 1 and not enquiry.is_about("out_of_scope", "policy", "payment"):
            return Answer.of(enquiry.draft("ask").add("which_product"))
    if not items or (
        not enquiry.items and not is_lookup and not any(described_terms(enquiry, n) for i in items for n in i.numbers)
    ):
        return None
    products = [enquiry.desk.products[number] for item in items for number in item.numbers]
    is_party = enquiry.asks("both (?:of )?we|we both") or any(t.unit == "person" and t.value > 1 for t in enquiry.asked)
    if is_party and enquiry.asks(cues.PRICE) and enquiry.says("class"):
        return Answer.of(enquiry.for_staff("no price", "quote_for_staff"))
    # Services have no stock to choose between, and a short list answers sooner than a question.
    is_few = len(products) <= 4 and all(item.is_exact for item in items)
    is_services = all(product.in_stock is None and product.price for product in products) and enquiry.says(
        "service|wash|repair|class"
    )
    is_range = enquiry.is_about("availability") and enquiry.asks("sell|what") and not enquiry.asks(cues.PRICE)
    is_range = is_range or (enquiry.asks("each|both") and not enquiry.asks("each (?:unit|pack)") and len(products) == 2)
    if not (is_few and (is_services or is_range)) and (question := ask_which(enquiry, items)):
        return question
    return Answer.of(facts_draft(enquiry, items))
