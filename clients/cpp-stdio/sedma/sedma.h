// The Sedma kit for standard input and output: give `run` a function from a Turn to a Move.
#pragma once

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

#include <cstdio>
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

// Returns the real standard output, and puts standard error in its place. Whatever the strategy
// prints, with printf, std::cout or a library, then goes to the log and is not taken for an answer.
inline std::FILE* take_standard_output() noexcept {
  std::FILE* const real = fdopen(dup(fileno(stdout)), "w");
  dup2(fileno(stderr), fileno(stdout));
  std::setvbuf(stdout, nullptr, _IONBF, 0);  // Or a crash would lose the last lines.
  return real;
}

// Set before `main` begins, so that printing is safe from the start.
inline std::FILE* const kAnswers = take_standard_output();

inline std::string pending_note;

// Says why you chose the move that you are about to return. Replays show the first 200 characters.
inline void note(const std::string& text) {
  pending_note = " # ";
  // No character has more than four bytes, and a line break would end the answer.
  for (char byte : text.substr(0, 800)) pending_note += byte == '\n' || byte == '\0' ? ' ' : byte;
}

// Answers each line of input until there are no more. Returns the exit status for `main`.
inline int run(const std::function<Move(const Turn&)>& choose) {
  for (std::string line; std::getline(std::cin, line);) {
    // An answer that is no move forfeits this match, and leaves the program to play the next.
    std::string answer = "exception";
    pending_note.clear();
    try {
      const Move move = choose(read_turn(line));
      answer = move ? move->text() : "stop";
      answer += pending_note;
    } catch (const std::exception& error) {
      std::cerr << "sedma: exception: " << error.what() << "\nThe turn was: " << line << '\n';
    } catch (...) {
      std::cerr << "sedma: exception: not a std::exception\nThe turn was: " << line << '\n';
    }
    std::fprintf(kAnswers, "%s\n", answer.c_str());
    std::fflush(kAnswers);
  }
  return 0;
}

}  // namespace sedma
