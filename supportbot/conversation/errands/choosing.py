"""Which of a customer's recorded errands a message is about."""

from collections.abc import Sequence

from routing.tokens import read_own, terms_of
from supportbot.conversation.errands.heard import Heard
from supportbot.conversation.errands.model import Known, Step
from supportbot.conversation.errands.wording import add_numbered, gist
from supportbot.conversation.wording.drafts import Draft

WHICH = "which"


def one_meant(heard: Heard, errands: Sequence[Known], *, is_answering: bool = False) -> Known | None:
    """By its place in our list, its number, the name on it, its day or what it is for."""
    if is_answering and (place := heard.place_in_list) and place <= len(errands):
        return errands[place - 1]
    said, zone = terms_of(heard.message.tokens), heard.visit.now.tzinfo
    starts = {each.id: each.terms.starts_at.astimezone(zone) for each in errands if each.terms.starts_at}
    ways = (
        heard.named_among(errands),
        [each for each in errands if each.terms.name and each.terms.name.casefold() in heard.message.text.casefold()],
        [each for each in errands if each.id in starts and starts[each.id].date() in heard.days],
        [each for each in errands if each.id in starts and any(starts[each.id].time() in t for t in heard.times)],
        [each for each in errands if any(said & terms_of(read_own(item.title)) for item in each.terms.items)],
        # After reminders of several, our last message was no more about one than another.
        [each for each in errands if [each.id] == heard.facts.reminded == [heard.facts.recorded] and not is_answering],
        errands,
    )
    return next((fitting[0] for fitting in ways if len(fitting) == 1), None)


def ask_which(heard: Heard, errands: Sequence[Known]) -> Step:
    draft, shop = Draft(heard.visit.language).add("errand_which"), heard.visit.desk.knowledge.shop
    add_numbered(draft, [f"{each.number}: {gist(draft.language, each.terms, shop)}" for each in errands])
    return Step(draft, asks=WHICH)
