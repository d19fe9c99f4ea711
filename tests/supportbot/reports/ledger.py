"""What happened in a shop, in plain lists, and the figures that follow. It imports nothing of the product."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta

HOURS = {0: [(540, 1080)], 1: [(540, 1080)], 2: [(540, 1080)], 3: [(540, 1080)], 5: [(540, 780)], 6: []}
HOURS[4] = [(540, 750), (870, 1080)]  # minutes after midnight, from Monday
REPLY_RATE, TWILIO_RATE, FREE_REPLIES, MINUTES_EACH = 0.06, 0.02, 3, 3
SECONDS_SAVED = {"kv": 2.5, "reread": -0.5}  # a transfer whose sentence was dropped is time lost
LOST = "a reply may not have arrived"


@dataclass(eq=False)
class Customer:
    phone: str
    has_opted_out: bool = False
    talks: list = field(default_factory=list)


@dataclass(eq=False)
class Talk:
    customer: Customer
    number: int
    at: datetime
    holder: str = "bot"  # bot, queue, staff, or nobody once it has ended
    topic: str = ""
    has_asked: bool = False
    is_owed_a_reply: bool = False
    has_thanked: bool = False
    rating: str = ""
    ending: str = "open"
    ended_at: datetime | None = None
    is_erased: bool = False


@dataclass(eq=False)
class Reply:
    talk: Talk
    at: datetime
    kind: str  # answer, notice, rating or staff
    form: dict | None  # as Twilio took it
    tier: str = "lookup"
    grade: str = ""
    has_failed: bool = False
    is_repeated: bool = False
    is_dealt_with: bool = False


@dataclass(eq=False)
class Wait:
    talk: Talk
    at: datetime
    reason: str
    topic: str
    status: str = "waiting"
    answer: Reply | None = None


@dataclass
class Event:
    talk: Talk
    at: datetime
    what: str


class Ledger:
    def __init__(self):
        self.talks, self.replies, self.waits, self.received, self.gaps, self.for_large = [], [], [], [], [], []

    def waits_of(self, talk, status="waiting"):
        return [wait for wait in self.waits if wait.talk is talk and wait.status == status]

    def queue(self, talk, at, reason):
        if not self.waits_of(talk):
            self.waits.append(Wait(talk, at, reason, talk.topic))
        talk.holder, talk.ending = "queue", "open"

    def need_staff(self, talk, at, reason):
        talk.is_owed_a_reply = True
        if talk.holder in ("bot", "nobody"):
            self.queue(talk, at, reason)

    def open_failures(self, talk):
        theirs = [reply for reply in self.replies if reply.talk.customer is talk.customer and reply.kind != "rating"]
        return [reply for reply in theirs if reply.has_failed and not reply.is_dealt_with]

    def dismiss_failures(self, talk):
        for reply in self.open_failures(talk):
            reply.is_dealt_with = True

    def leave_staff(self, talk, holder):
        self.dismiss_failures(talk)
        talk.holder, talk.is_owed_a_reply = holder, False
        for wait in self.waits_of(talk):
            wait.status = "closed"

    def end(self, talk, at, ending):
        self.leave_staff(talk, "nobody")
        talk.ending, talk.ended_at = ending, at

    def note_question(self, talk):
        for earlier in [] if talk.has_asked else talk.customer.talks:
            if earlier.ending in ("resolved", "gone_silent") and talk.at - earlier.ended_at <= timedelta(days=7):
                earlier.ending = "came_back"
        talk.has_asked = True

    def answer_by_staff(self, reply):
        reply.talk.holder, reply.talk.is_owed_a_reply = "staff", False
        for wait in self.waits_of(reply.talk):
            wait.status, wait.answer = "answered", reply

    def fail(self, reply, at):
        reply.has_failed, talk = True, reply.talk
        later = self.replies[self.replies.index(reply) :]
        following = next((r for r in later if r.talk is talk and r.kind == "staff" and not r.has_failed), None)
        for wait in (wait for wait in self.waits if wait.answer is reply):
            wait.answer = following
            wait.status = "answered" if following else "waiting" if talk.holder in ("queue", "staff") else "closed"
        if reply.kind != "rating":
            self.need_staff(talk.customer.talks[-1], at, LOST)

    def _outcome(self, talk):
        its = [reply for reply in self.replies if reply.talk is talk]
        if any(wait.talk is talk for wait in self.waits) or any(reply.kind == "staff" for reply in its):
            return "with_staff"
        if not any(map(_saves_time, its)):
            return "no_answer"
        if talk.rating == "bad" or talk.ending == "came_back":
            return "unsettled"
        return "settled" if talk.has_thanked or talk.rating == "good" else "silent"

    def figures(self, first, last):
        def within(things):
            return [thing for thing in things if first <= thing.at.date() <= last]

        talks = [talk for talk in within(self.talks) if talk.ending != "courtesy"]
        outcomes = Counter(self._outcome(talk) for talk in talks if talk.ending != "open")
        arrived = [reply for reply in within(self.replies) if not reply.has_failed]
        answers = [reply for reply in arrived if reply.kind in ("answer", "staff")]
        saved, waits, large = sum(map(_saves_time, arrived)), within(self.waits), within(self.for_large)
        minutes = [_working_minutes(wait.at, wait.answer.at) for wait in waits if wait.answer]
        return {
            "conversations": {"total": len(talks)}
            | _count((talk.ending for talk in talks), "resolved gone_silent came_back open"),
            "outcomes": {"ended": outcomes.total()}
            | _count(outcomes.elements(), "settled silent unsettled no_answer with_staff")
            | {
                f"{name}_share": round(outcomes[name] / outcomes.total(), 3) if outcomes else None
                for name in ("settled", "silent")
            },
            "ratings": _count((talk.rating for talk in talks), "good bad"),
            "time_saved": {"answers": saved, "minutes_each": MINUTES_EACH, "hours": saved * MINUTES_EACH / 60},
            "answered": _count((reply.tier for reply in answers), "lookup small large staff"),
            "answered_over_time": Counter((reply.at.date().isoformat(), reply.tier) for reply in answers),
            "grades": _count((reply.grade for reply in answers), "right wrong"),
            "to_large_model": _escalations([("a comparison or advice", "product_advice") for _each in large]),
            "to_person": _escalations([(wait.reason, wait.topic) for wait in waits]),
            "handoffs": _count((event.what for event in large), "kv reread summary"),
            "transfer": _transfer([event.what for event in large]),
            "fallbacks": Counter("too long" for event in large if event.what == "reread"),
            "waits": _count((wait.status for wait in waits), "answered waiting closed") | spread(minutes, "minutes"),
            "unanswered": Counter(gap.what for gap in within(self.gaps) if not gap.talk.is_erased),
            "whatsapp": self._whatsapp(arrived, within(self.received)),
        }

    def _whatsapp(self, arrived, received):
        taken = [reply for reply in self.replies if not reply.has_failed]
        places = [[other for other in taken if other.at.month == reply.at.month].index(reply) for reply in arrived]
        cost = REPLY_RATE * sum(place >= FREE_REPLIES for place in places) + TWILIO_RATE * len(arrived + received)
        return {"replies": len(arrived), "templates": 0, "received": len(received), "cost_rm": round(cost, 2)}


def _saves_time(reply):
    return reply.kind == "answer" and not reply.has_failed and reply.grade != "wrong"


def _count(values, names):
    counts = Counter(values)
    return {name: counts[name] for name in names.split()}


def _transfer(methods):
    return {
        "escalations": len(methods),
        "transferred": methods.count("kv"),
        "share": round(methods.count("kv") / len(methods), 3) if methods else None,
        "seconds_saved": sum(SECONDS_SAVED[method] for method in methods if method),
    }


def _escalations(pairs):
    def split(topics):
        everyone = {"by_language": Counter("en" for _ in topics), "by_channel": Counter("whatsapp" for _ in topics)}
        return {"by_topic": Counter(topics)} | everyone

    reasons = Counter(reason for reason, _topic in pairs)
    each = {name: split([topic for reason, topic in pairs if reason == name]) for name in reasons}
    return {"total": len(pairs), "by_reason": reasons, "reasons": each} | split([topic for _reason, topic in pairs])


def _working_minutes(start, end):
    minutes = (start + timedelta(minutes=n) for n in range((end - start) // timedelta(minutes=1)))
    return sum(opens <= at.hour * 60 + at.minute < closes for at in minutes for opens, closes in HOURS[at.weekday()])


def spread(values, unit):
    ranked, count = sorted(values), len(values)
    middle = (ranked[(count - 1) // 2] + ranked[count // 2]) / 2 if ranked else None
    ninth = next((value for place, value in enumerate(ranked, 1) if 10 * place >= 9 * count), None)
    return {f"median_{unit}": middle, f"p90_{unit}": ninth}
