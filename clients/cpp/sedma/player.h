// Turns the referee's frames into calls of a bot, and its moves into replies.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "sedma/sedma.h"

namespace sedma::internal {

// Writes a line to standard error.
void say(const std::string& news);

class Player {
 public:
  explicit Player(const Bot& bot) : bot_(bot) {}

  std::optional<v1::PlayRequest> reply(const v1::PlayResponse& frame);

 private:
  void enter(std::uint32_t epoch);
  void hear(const Notice& notice);
  Move choose(const Turn& turn);
  v1::Action answer(const Turn& turn);

  const Bot& bot_;
  std::optional<std::uint32_t> epoch_;
  // Tables whose notice caused an exception, with its message.
  std::map<std::uint32_t, std::string> broken_;
  // The latest answers, by turn. If they were lost with a link, their turns come again.
  std::map<std::uint32_t, v1::Action> answered_;
};

}  // namespace sedma::internal
