// Your strategy. Edit `choose`.

#include <vector>

#include "sedma/sedma.h"

using sedma::Card;
using sedma::Rank;

// How much we would rather keep this card.
int cost(Card card) {
  if (sedma::rank(card) == Rank::kSeven) return 2;
  return sedma::points(card) > 0 ? 1 : 0;
}

Card cheapest(const std::vector<Card>& cards) {
  Card best = cards.at(0);
  for (Card card : cards) {
    if (cost(card) < cost(best)) best = card;
  }
  return best;
}

// Returns one of `turn.playable()`, or `sedma::kStop` if `turn.may_stop()`.
// Call `sedma::note("why")` first, to see your reason at that move in replays.
sedma::Move choose(const sedma::Turn& turn) {
  const std::vector<Card> playable = sedma::cards(turn.playable());
  const sedma::Trick& trick = turn.trick();
  if (trick.cards().empty()) return cheapest(playable);

  const bool ours = trick.holder() % 2 == turn.seat() % 2;
  if (!ours) {
    for (Card card : playable) {
      if (sedma::rank(card) == sedma::rank(trick.cards(0))) return card;
    }
    for (Card card : playable) {
      if (sedma::rank(card) == Rank::kSeven && sedma::points(trick) > 0) return card;
    }
  }
  if (turn.may_stop()) return sedma::kStop;

  for (Card card : playable) {
    if (ours && sedma::points(card) > 0) return card;
  }
  return cheapest(playable);
}

int main() {
  sedma::Bot bot;
  bot.choose = choose;
  // All 64 tables may want a move within one time limit. Lower this if `choose` gets slow.
  bot.max_tables = 64;
  return sedma::run(bot);
}
