// The search, and how every seat plays in its play-outs.
#pragma once

#include <array>

#include "sedma/deal.h"

using sedma::rules::Deal;
using sedma::rules::Move;
using sedma::rules::Moves;

constexpr int kSamples = 200;

// Random moves would plan against players who waste their tens.
inline Move rule_of_thumb(const Deal& deal) {
  const Moves playable = deal.playable();
  const Moves sevens = playable & Moves::of_rank(7);
  const Moves scoring = playable & (Moves::of_rank(10) | Moves::of_rank(14));
  const bool is_lead = deal.trick_cards().empty();
  const bool ours = deal.holder() % 2 == deal.seat() % 2;
  if (!is_lead && !ours) {
    const Moves of_rank = playable & Moves::of_rank(deal.trick_rank());
    if (!of_rank.empty()) return of_rank.front();
    if (!sevens.empty() && deal.trick_points() > 0) return sevens.front();
  }
  if (deal.may_stop()) return sedma::rules::kStop;
  if (!is_lead && ours && !scoring.empty()) return scoring.front();
  for (Move card : playable) {
    if (card.rank() != 7 && card.points() == 0) return card;
  }
  return scoring.empty() ? sevens.front() : scoring.front();
}

// Tries each move in deals that the seat could be playing, and takes the best on average.
inline Move search(const sedma::rules::View& view, sedma::rules::Rng rng) {
  const Moves moves = Deal(view, rng).legal_moves();
  Move best = moves.front();
  if (moves.size() == 1) return best;
  std::array<int, 33> totals{};
  for (int count = 0; count < kSamples; ++count) {
    // Every move meets the same samples, so that luck cancels.
    const Deal sample(view, rng);
    for (Move move : moves) {
      Deal deal = sample;
      deal.play(move);
      while (!deal.is_over()) deal.play(rule_of_thumb(deal));
      totals[move.index] += deal.points(view.seat % 2);
    }
  }
  for (Move move : moves) {
    if (totals[move.index] > totals[best.index]) best = move;
  }
  return best;
}
