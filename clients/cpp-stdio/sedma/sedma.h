// The Sedma kit for the stdio bridge: give `run` a function from a Turn to a Move.
#pragma once

#include <exception>
#include <functional>
#include <iostream>
#include <optional>
#include <string>

#include "turn.h"

namespace sedma {

// A card, or `kStop`.
using Move = std::optional<Card>;
inline constexpr Move kStop = std::nullopt;

// Answers each line of input until there are no more. Returns the exit status for `main`.
inline int run(const std::function<Move(const Turn&)>& choose) {
  // Whatever the strategy writes to std::cout then goes to the log, and is not taken for an answer.
  std::ostream answers(std::cout.flush().rdbuf(std::cerr.rdbuf()));
  for (std::string line; std::getline(std::cin, line);) {
    // An answer that is no move forfeits this match, and leaves the program to play the next.
    std::string answer = "exception";
    try {
      const Move move = choose(read_turn(line));
      answer = move ? move->text() : "stop";
    } catch (const std::exception& error) {
      std::cerr << "sedma: exception: " << error.what() << "\nThe turn was: " << line << '\n';
    } catch (...) {
      std::cerr << "sedma: exception: not a std::exception\nThe turn was: " << line << '\n';
    }
    answers << answer << std::endl;
  }
  return 0;
}

}  // namespace sedma
