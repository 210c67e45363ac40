// Your strategy, which looks ahead. Edit `choose`, and search.h.

#include "search.h"
#include "sedma/sampling.h"

sedma::Move choose(const sedma::Turn& turn) {
  return sedma::to_answer(search(sedma::to_view(turn), sedma::rules::Rng(turn.seed())));
}

int main() {
  sedma::Bot bot;
  bot.choose = choose;
  // All 64 tables may want a move within one time limit. Lower this if you raise kSamples.
  bot.max_tables = 64;
  return sedma::run(bot);
}
