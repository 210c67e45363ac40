#include "sedma/player.h"

#include <exception>
#include <iostream>
#include <utility>

namespace sedma::internal {
namespace {

constexpr std::size_t kMaxReasonCharacters = 500;

// Runs the author's code. If it throws, prints and returns what it threw.
template <typename Call>
std::optional<std::string> guarded(const Call& call) {
  std::string message = "exception: ";
  try {
    call();
    return std::nullopt;
  } catch (const std::exception& error) {
    message += error.what();
  } catch (...) {
    message += "not a std::exception";
  }
  say(message);
  return message;
}

// A string that is not UTF-8 would make the whole frame unreadable, and cost every table.
std::string as_ascii(std::string text) {
  for (char& byte : text) {
    if (static_cast<unsigned char>(byte) > 127) byte = '?';
  }
  return text;
}

}  // namespace

void say(const std::string& news) { std::cerr << "sedma: " + news + "\n"; }

std::optional<v1::PlayRequest> Player::reply(const v1::PlayResponse& frame) {
  if (frame.has_welcome()) enter(frame.welcome().epoch());
  for (const Notice& notice : frame.notices()) hear(notice);
  if (frame.turns().empty() && frame.ping() == 0) return std::nullopt;

  v1::PlayRequest reply;
  reply.set_pong(frame.ping());
  if (frame.turns().empty()) return reply;

  const auto earlier = std::exchange(answered_, {});
  for (const Turn& turn : frame.turns()) {
    const auto kept = earlier.find(turn.id());
    const Move& move = answered_[turn.id()] = kept != earlier.end() ? kept->second : choose(turn);
    v1::Action& action = *reply.add_actions();
    action.set_turn_id(turn.id());
    if (const auto* card = std::get_if<Card>(&move)) {
      action.set_card(*card);
    } else if (const auto* resign = std::get_if<Resign>(&move)) {
      action.set_resign(as_ascii(resign->reason.substr(0, kMaxReasonCharacters)));
    } else {
      action.set_stop(true);
    }
  }
  return reply;
}

void Player::enter(std::uint32_t epoch) {
  if (epoch_ && *epoch_ != epoch) {
    broken_.clear();
    answered_.clear();
    if (bot_.forget) guarded(bot_.forget);
  }
  epoch_ = epoch;
}

void Player::hear(const Notice& notice) {
  // A kind of notice that is newer than this kit has no event.
  if (notice.event_case() == Notice::EVENT_NOT_SET) return;
  if (const auto& fault = notice.fault(); !fault.explanation().empty()) {
    say("forfeited a match (" + fault.kind() + "): " + fault.explanation());
  }
  if (!bot_.notice) return;
  if (auto failure = guarded([&] { bot_.notice(notice); })) broken_[notice.table()] = *failure;
  if (notice.has_match_ended() || notice.has_match_abandoned()) broken_.erase(notice.table());
}

Move Player::choose(const Turn& turn) {
  Move move;
  const auto broken = broken_.extract(turn.table());
  const auto failure = broken ? broken.mapped() : guarded([&] { move = bot_.choose(turn); });
  if (!failure) return move;
  say("resigned table " + std::to_string(turn.table()) + " after an exception");
  return Resign{*failure};
}

}  // namespace sedma::internal
