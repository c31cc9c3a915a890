"""Dealing hands, from a deck or from the top of a shuffled list.

A hand whose order no step looks at is drawn as a multiset. If the pack is not looked at again
either, hands that later steps cannot tell apart are merged as well.
"""

from operator import index
from typing import Any

from rollmill.solver.planning.observations import is_order_free
from rollmill.solver.running.cards import DeckOfKinds, Request, Shuffled
from rollmill.solver.running.draws import EveryDraw
from rollmill.solver.running.multisets import Hand
from rollmill.solver.running.partial_pools import Pools
from rollmill.solver.running.ties import CommonestFirst


class HandDealer:
    def __init__(self, chance: EveryDraw) -> None:
        self._chance = chance

    def cut(self, request: Request, pack: Any, span: slice) -> Any:
        """Stand for `pack[span]`."""
        if type(pack) is not Shuffled:
            return pack[span]
        size, is_rest = len(range(len(pack))[span]), span.stop is None or span.stop < 0
        is_free = is_order_free(request.wanted[0])
        # The rest of a pack is mostly dealt from later, and is better left unseen.
        is_hand = request.is_last and (is_free or not is_rest)
        if (
            is_hand
            and (cards := pack.unseen_in(span))
            and (hands := self._last(request, cards, [size]))
        ):
            return hands[0]
        return pack.cut(span, in_order=not is_free)

    def deal(self, request: Request, pack: Any, how: str, *sizes: Any) -> tuple[list[Any], ...]:
        """Stand for `[pack.draw() for _ in range(size)]`, or for several hands at once."""
        if request.is_last and (hands := self._chance.dealt_already(request)):
            return hands
        counts = [max(0, index(size)) for size in sizes]
        span = slice(len(pack) - sum(counts), None) if how == "pop" else slice(sum(counts))
        cards = pack.unseen_in(span) if type(pack) is Shuffled else pack
        # Hands that are dealt at once may have gaps between them.
        needed = int(how.rpartition(" ")[2]) if sizes[1:] or " " in how else sum(counts)
        if type(cards) is DeckOfKinds and needed <= len(pack):
            if request.is_last and (hands := self._last(request, cards, counts)):
                return hands
            if " " not in how and (counts[0] < 2 or is_order_free(request.wanted[0])):
                if type(pack) is Shuffled:
                    del pack[span]
                return (list(map(cards.card, cards.draw_kinds(*counts))),)
        self._chance.assumptions.withdraw("joint_deals" if " " in how else "deals")
        raise AssertionError("a deal was written although it had been withdrawn")

    def _last(
        self, request: Request, cards: DeckOfKinds, sizes: list[int]
    ) -> tuple[list[Any], ...] | None:
        chance, hands = self._chance, list(map(Hand, sizes, request.wanted))
        if not chance.assumptions.views:
            return None
        if all(hand.size < 2 or is_order_free(hand.wanted) for hand in hands):
            return chance.one_of(lambda: chance.drawer.dealt(cards.faces(), hands), request)
        if hands[1:] or not (common := CommonestFirst.of(*request.wanted)):
            return None

        def in_order_of_ties() -> Pools:
            pools = chance.drawer.dealt(cards.faces(), [Hand(sizes[0], common.in_no_order())])
            if not (split := common.split(pools, chance.observer, chance.budget)):
                chance.assumptions.withdraw("views")
            assert split
            return split[0]

        return chance.one_of(in_order_of_ties)
