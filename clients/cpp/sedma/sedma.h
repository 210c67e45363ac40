// The Sedma kit: give `run` a function from a Turn to a Move.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <variant>

#include "sedma/cards.h"
#include "sedma/v1/play.pb.h"

namespace sedma {

using v1::Notice;
using v1::Turn;

// Ends the trick. Legal if `turn.may_stop()`.
struct Stop {};
inline constexpr Stop kStop;

// Gives up the match.
struct Resign {
  std::string reason;
};

using Move = std::variant<Card, Stop, Resign>;

// The functions are called one at a time, on the thread that calls `run`.
struct Bot {
  // An exception here resigns the turn's table, and no other.
  std::function<Move(const Turn&)> choose;
  // Optional: news for `notice.table()`. After an exception, that table resigns at its next turn.
  std::function<void(const Notice&)> notice;
  // Optional: drop what was kept for tables. The server has restarted, and reuses their numbers.
  std::function<void()> forget;

  // How many matches to play at once. The clocks of all their turns may run together.
  std::uint32_t max_tables = 1;
  // These describe the program. The token says who is playing.
  std::string name = "bot";
  std::string version;
};

// Says why you chose the move that you are about to return. Replays show the first 200 characters.
// Call it in `choose`, on its thread.
void note(std::string text);

// Plays until the referee says goodbye or refuses this bot. Returns the exit status for `main`.
int run(const Bot& bot);

}  // namespace sedma
