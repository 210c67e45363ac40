// Your strategy. Edit `choose`. Whatever you print goes to the bot's log.

#include <vector>

#include "sedma/sedma.h"

using sedma::Card;

// How much we would rather keep this card.
int cost(Card card) {
  if (card.rank == '7') return 2;
  return card.points() > 0 ? 1 : 0;
}

Card cheapest(const std::vector<Card>& cards) {
  Card best = cards.at(0);
  for (Card card : cards) {
    if (cost(card) < cost(best)) best = card;
  }
  return best;
}

// Returns one of `turn.playable`, or `sedma::kStop` if `turn.may_stop`.
// Call `sedma::note("why")` first, to see your reason at that move in replays.
sedma::Move choose(const sedma::Turn& turn) {
  const sedma::Trick& trick = turn.trick;
  if (trick.cards.empty()) return cheapest(turn.playable);

  const bool ours = trick.holder % 2 == turn.seat % 2;
  if (!ours) {
    for (Card card : turn.playable) {
      if (card.rank == trick.cards[0].rank) return card;
    }
    for (Card card : turn.playable) {
      if (card.rank == '7' && trick.points() > 0) return card;
    }
  }
  if (turn.may_stop) return sedma::kStop;

  for (Card card : turn.playable) {
    if (ours && card.points() > 0) return card;
  }
  return cheapest(turn.playable);
}

int main() { return sedma::run(choose); }
