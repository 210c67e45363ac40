// From a turn to the rules in deal.h, and from their moves back to an answer.
#pragma once

#include "sedma/deal.h"
#include "sedma/sedma.h"

namespace sedma {

inline rules::Move to_rules(int card) {
  return {static_cast<std::uint8_t>((card / 10 - 7) * 4 + card % 10 - 1)};
}

inline Move to_answer(rules::Move move) {
  if (move == rules::kStop) return kStop;
  return card(static_cast<Rank>(move.rank()), static_cast<Suit>(move.index % 4 + 1));
}

inline rules::View to_view(const Turn& turn) {
  rules::View view;
  view.options = {static_cast<int>(turn.rules().players()), turn.rules().turning() == "when_beaten",
                  turn.rules().sevens() == "supreme"};
  view.seat = static_cast<int>(turn.seat());
  view.leader = static_cast<int>(turn.trick().leader());
  for (int card : turn.hand()) view.hand.insert(to_rules(card));
  for (int card : turn.trick().cards()) view.trick.at(view.trick_size++) = to_rules(card);
  for (const Trick& trick : turn.earlier_tricks()) {
    for (int card : trick.cards()) view.won[trick.holder() % 2].insert(to_rules(card));
  }
  return view;
}

// A deal that agrees with all that the seat has seen, with the other cards placed at random.
inline rules::Deal sample_deal(const Turn& turn, rules::Rng& rng) { return {to_view(turn), rng}; }

}  // namespace sedma
