// From a turn to the rules in deal.h, and from their moves back to an answer.
#pragma once

#include <string_view>

#include "deal.h"
#include "sedma.h"

namespace sedma {

inline rules::Move to_rules(Card card) {
  constexpr std::string_view kRanks = "789TJQKA", kSuits = "CDHS";
  return {static_cast<std::uint8_t>(kRanks.find(card.rank) * 4 + kSuits.find(card.suit))};
}

inline Move to_answer(rules::Move move) {
  if (move == rules::kStop) return kStop;
  const std::string text = move.text();
  return Card{text[0], text[1]};
}

inline rules::View to_view(const Turn& turn) {
  rules::View view;
  view.options = {turn.rules.players, turn.rules.turning == "when_beaten",
                  turn.rules.sevens == "supreme"};
  view.seat = turn.seat;
  view.leader = turn.trick.leader;
  for (Card card : turn.hand) view.hand.insert(to_rules(card));
  for (Card card : turn.trick.cards) view.trick.at(view.trick_size++) = to_rules(card);
  for (const Trick& trick : turn.earlier_tricks) {
    for (Card card : trick.cards) view.won[trick.holder % 2].insert(to_rules(card));
  }
  return view;
}

// A deal that agrees with all that the seat has seen, with the other cards placed at random.
inline rules::Deal sample_deal(const Turn& turn, rules::Rng& rng) { return {to_view(turn), rng}; }

}  // namespace sedma
