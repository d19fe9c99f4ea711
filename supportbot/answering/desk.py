"""A shop's knowledge with the indexes that answering needs. Built once for each version of the knowledge."""

from collections import defaultdict
from datetime import datetime, timedelta

from routing.areas import AreaIndex
from routing.encoding import Encoder
from routing.intents import IntentClassifier
from routing.language import detect_language
from routing.lexicon import Kind
from routing.passages import Entry, PassageIndex
from routing.products import Listing, ProductIndex
from routing.similar import SimilarNames
from routing.tokens import read, terms_of
from supportbot import clock
from supportbot.answering import flat
from supportbot.conversation.catalogue import Catalogue, Tables
from supportbot.conversation.charges import added_taxes, is_on_everything
from supportbot.knowledge.base import Knowledge
from supportbot.knowledge.model import FacetKind, Passage, Record, Source, key_of

FRESH_FOR = timedelta(days=14)  # after this, stock and order rows are too old to quote


def text_of(passage: Passage) -> str:
    return passage.current_text


class Desk:
    def __init__(self, knowledge: Knowledge, classifier: IntentClassifier, encoder: Encoder | None) -> None:
        self.knowledge = knowledge
        self.classifier = classifier
        self.today = knowledge.day_of(clock.now())  # promotions start and end by it
        self.products, self._rules = flat.products_and_add_ons(knowledge.offers, self.today)
        self._rules += flat.rules_of(knowledge.charges, knowledge.groups, knowledge.closures)
        self.rates = flat.rates_of(knowledge.charges, knowledge.entries)
        self.quotable = [*knowledge.passages, *flat.passages_of(knowledge.entries)]
        self.index = ProductIndex([self._listing(product) for product in self.products])
        self.catalogue = Catalogue([product.offer for product in self.products], knowledge.nicknames)
        self.tables = Tables(knowledge.entries)
        self.names = self.catalogue.index.names | self.tables.index.names
        self.taxes = added_taxes(knowledge.charges)
        self.tax = self.taxes[0] if len(self.taxes) == 1 and is_on_everything(self.taxes[0]) else None
        self.grid_cells = {offer.source for offer in self.catalogue.offers if offer.labels(FacetKind.COLUMN)}
        self.tier_prices = {(each.offer_key, each.tier.casefold()): each for each in knowledge.tier_prices}
        self.numbers = self.catalogue.numbers
        names = [" ".join(t.gloss for t in name if t.kind in (Kind.NOUN, Kind.ATTRIBUTE)) for name in self.index.names]
        self.similar = SimilarNames([name or p.name for name, p in zip(names, self.products, strict=True)], encoder)
        self.areas = AreaIndex([rate.area for rate in self.rates])
        entries = [Entry(passage.question, text_of(passage), passage.section) for passage in self.quotable]
        self.passages = PassageIndex(entries, encoder)
        self.passage_languages = [detect_language(entry.text) for entry in entries]
        topics = [entry.title or f"{entry.section}. {entry.text}" for entry in entries]
        self.passage_intents = classifier.predict_many(topics) if topics else []
        self.described: dict[str, set[int]] = defaultdict(set)  # products, by the terms of their details and remarks
        for number, product in enumerate(self.products):
            for term in terms_of(t for t in self.index.details[number] + read(product.remark) if not t.negated):
                self.described[term].add(number)
        self.records_by_identity: dict[str, list[Record]] = defaultdict(list)
        self.order_keys = {key_of(record.number) for record in knowledge.records if record.number}
        for record in knowledge.records:
            for identity in (*record.phones, *record.emails):
                self.records_by_identity[identity].append(record)

    def _listing(self, product: flat.Product) -> Listing:
        details = ", ".join(filter(None, [product.details, product.pack]))
        return Listing(product.title, product.code, details, self.knowledge.nicknames.get(product.key, ()))

    def rules(self, *kinds: str, even_if_off: bool = False) -> list[flat.Rule]:
        return [rule for rule in self._rules if rule.kind in kinds and (rule.is_on or even_if_off)]

    def counted_at(self, product: flat.Product) -> datetime:
        typed_at = product.offer.stock and product.offer.stock.counted_at
        return typed_at.astimezone(self.knowledge.shop.zone) if typed_at else self.as_of(product.source)

    def is_stock_stale(self, product: flat.Product, now: datetime) -> bool:
        return now - self.counted_at(product) > FRESH_FOR

    def as_of(self, source: Source) -> datetime:
        return self.knowledge.imported[source.version].astimezone(self.knowledge.shop.zone)

    def is_stale(self, source: Source, now: datetime) -> bool:
        return now - self.as_of(source) > FRESH_FOR

    def is_among(self, number: int, goods: str) -> bool:
        """Whether a product is one of a rule's comma-separated kinds of goods, by its name or its heading."""
        heading = terms_of(read(self.products[number].category))
        for kind in goods.split(","):
            tokens = [token for token in read(kind) if token.terms]
            is_named = bool(tokens) and all(number in self.index.named_by(token) for token in tokens)
            is_noun = any(token.kind is Kind.NOUN for token in tokens)
            if is_named and any(number in self.index.headed_by(token) for token in tokens):
                return True
            if tokens and not is_noun and terms_of(tokens) <= heading:
                return True
        return False

    def work_applies(self, label: str, number: int) -> bool:
        """Whether "Aircond installation 1.0HP / 1.5HP" is about this product: any of its nouns and any of its sizes."""
        index, tokens = self.index, read(label)
        kinds = [index.headed_by(token) for token in tokens if token.kind is Kind.NOUN]
        sizes = [index.matching(token) for token in tokens if token.kind is Kind.MEASURE]
        family = frozenset().union(*kinds)
        # "Storage water heater" leaves out the instant ones, but "old" in "old aircond" is in no product's name.
        narrowings = [
            named for t in tokens if t.kind not in (Kind.NOUN, Kind.MEASURE) and (named := index.named_by(t) & family)
        ]
        is_sized = not sizes or any(number in sized for sized in sizes)
        return (not kinds or number in family) and is_sized and all(number in named for named in narrowings)
