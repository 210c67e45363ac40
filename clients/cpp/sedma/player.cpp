#include "sedma/player.h"

#include <exception>
#include <iostream>
#include <string_view>
#include <utility>

namespace sedma::internal {
namespace {

constexpr std::size_t kMaxReasonCharacters = 500;
constexpr std::size_t kMaxNoteCharacters = 200;

thread_local std::string pending_note;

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

// The length of the UTF-8 character with which `text` starts, or 0 if it starts with none.
std::size_t character_size(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  if (first < 0x80) return 1;
  const std::size_t size = first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4;
  if (first < 0xC2 || first > 0xF4 || text.size() < size) return 0;
  unsigned code = first & (0x7FU >> size);
  for (const char byte : text.substr(1, size - 1)) {
    if ((byte & 0xC0) != 0x80) return 0;
    code = code << 6 | (byte & 0x3F);
  }
  if (size == 3 && (code < 0x800 || (code >= 0xD800 && code < 0xE000))) return 0;
  return size == 4 && (code < 0x10000 || code > 0x10FFFF) ? 0 : size;
}

// A string that is not UTF-8 would make the whole frame unreadable, and cost every table.
std::string first_characters(std::string_view text, std::size_t count) {
  std::string result;
  for (; count > 0 && !text.empty(); --count) {
    const std::size_t size = character_size(text);
    result += size > 0 ? text.substr(0, size) : "?";
    text.remove_prefix(size > 0 ? size : 1);
  }
  return result;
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
    *reply.add_actions() = answered_[turn.id()] =
        kept != earlier.end() ? kept->second : answer(turn);
  }
  return reply;
}

v1::Action Player::answer(const Turn& turn) {
  pending_note.clear();
  const Move move = choose(turn);
  v1::Action action;
  action.set_turn_id(turn.id());
  if (const auto* card = std::get_if<Card>(&move)) {
    action.set_card(*card);
  } else if (const auto* resign = std::get_if<Resign>(&move)) {
    action.set_resign(first_characters(resign->reason, kMaxReasonCharacters));
  } else {
    action.set_stop(true);
  }
  if (!pending_note.empty()) action.set_note(first_characters(pending_note, kMaxNoteCharacters));
  return action;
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

void sedma::note(std::string text) { internal::pending_note = std::move(text); }
