// Your strategy, which looks ahead. Edit `choose`, and search.h.

#include "search.h"
#include "sedma/sampling.h"

sedma::Move choose(const sedma::Turn& turn) {
  return sedma::to_answer(search(sedma::to_view(turn), sedma::rules::Rng(turn.seed)));
}

int main() { return sedma::run(choose); }
