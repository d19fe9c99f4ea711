"""The fast worker's job: plan a reply, and finish it unless a language model is needed."""

import time

from pydantic import TypeAdapter

from channels.messages import TRIAL_CHANNEL
from routing.encoding import Encoder
from routing.intents import IntentClassifier
from routing.tiers import Tier, available_tier
from supportbot import clock
from supportbot.answering.desk import Desk
from supportbot.answering.drafts import Decision, Plan
from supportbot.answering.planner import Turn, plan_reply
from supportbot.database import Database
from supportbot.knowledge import library
from supportbot.models.files import Pair
from supportbot.pipeline import leases, replies
from supportbot.tables import State, Ticket
from supportbot.tickets import states

PLAN = TypeAdapter(Plan)
LEASE_SECONDS = 60


class Triage:
    def __init__(
        self,
        database: Database,
        classifier: IntentClassifier,
        encoder: Encoder | None,
        pair: Pair,
        *,
        introduce: bool = True,
    ) -> None:
        self._database = database
        self._classifier = classifier
        self._encoder = encoder
        self._pair = pair
        self._introduce = introduce
        self._knowledge = library.KnowledgeCache()
        self._desk: Desk | None = None

    def desk(self) -> Desk:
        """Rebuilt when the knowledge has changed."""
        with self._database.reading() as session:
            knowledge = self._knowledge.current(session)
        if self._desk is None or self._desk.knowledge is not knowledge:
            self._desk = Desk(knowledge, self._classifier, self._encoder)
        return self._desk

    def run(self, ticket_id: int) -> bool:
        """Returns whether the ticket now waits for a language model."""
        desk = self.desk()
        with self._database.writing() as session:
            ticket = states.lock(session, ticket_id)
            if ticket.plan is not None or not (lease := leases.claim(ticket, LEASE_SECONDS)):
                return False
            messages = [message for message in leases.episode_messages(session, ticket) if message.author == "customer"]
            turn = Turn(
                "\n".join(message.text for message in messages if message.is_pending),
                clock.now(),
                states.facts_of(ticket),
                earlier=[message.text for message in messages if not message.is_pending],
                phones=_phones(ticket),
                has_attachment=any(message.attachments for message in messages if message.is_pending),
                has_opted_out=ticket.contact.opted_out_at is not None,
            )
        plan = plan_reply(desk, turn)
        with self._database.writing() as session:
            if not (held := leases.ticket_under(session, lease)):
                return False
            seconds = time.perf_counter() - lease.started
            if decision := self._without_model(held, plan):
                replies.commit(session, held, plan, decision, seconds, introduce=self._introduce)
                return False
            states.revoke_work(held)
            held.plan, held.woken_at = PLAN.dump_python(plan, mode="json") | {"seconds": seconds}, clock.now()
            return True

    def _without_model(self, ticket: Ticket, plan: Plan) -> Decision | None:
        answer = plan.answer
        has_work = len(answer.options) > 1 or (answer.advice_from and plan.language in self._pair.languages)
        is_silenced = ticket.state == State.WITH_STAFF or ticket.contact.opted_out_at
        if answer.tier is Tier.LOOKUP or not has_work or is_silenced:
            return Decision(answer.options[0].draft, Tier.LOOKUP)
        if ticket.state == State.WAITING and ticket.handover_reason not in replies.GAPS:
            return replies.to_person(plan, "staff are already on their way")
        models = [tier for tier, files in ((Tier.SMALL, self._pair.small), (Tier.LARGE, self._pair.large)) if files]
        answer.tier = available_tier(answer.tier, models)
        return replies.to_person(plan, replies.MODEL_OFF) if answer.tier is Tier.HUMAN else None


def _phones(ticket: Ticket) -> list[str]:
    # On the try-it page, signed-in staff choose whose number to pretend to have.
    if ticket.channel == TRIAL_CHANNEL:
        return [ticket.address]
    return [identity.value for identity in ticket.contact.identities if identity.kind == "phone"]
