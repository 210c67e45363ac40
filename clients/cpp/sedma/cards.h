// Helpers for the generated cards and tricks.
#pragma once

#include <string>
#include <vector>

#include "sedma/v1/play.pb.h"

namespace sedma {

using v1::Card;
using v1::Trick;

enum class Rank { kSeven = 7, kEight, kNine, kTen, kJack, kQueen, kKing, kAce };
enum class Suit { kClubs = 1, kDiamonds, kHearts, kSpades };

constexpr Card card(Rank rank, Suit suit) {
  return static_cast<Card>(static_cast<int>(rank) * 10 + static_cast<int>(suit));
}
constexpr Rank rank(Card card) { return static_cast<Rank>(card / 10); }
constexpr Suit suit(Card card) { return static_cast<Suit>(card % 10); }

constexpr int points(Card card) {
  return rank(card) == Rank::kTen || rank(card) == Rank::kAce ? 10 : 0;
}

// A field such as `turn.hand()`, which protobuf gives as plain integers.
inline std::vector<Card> cards(const google::protobuf::RepeatedField<int>& field) {
  std::vector<Card> result;
  result.reserve(field.size());
  for (int number : field) result.push_back(static_cast<Card>(number));
  return result;
}

// What a trick's cards are worth, without the 10 points for the last trick.
inline int points(const Trick& trick) {
  int sum = 0;
  for (int number : trick.cards()) sum += points(static_cast<Card>(number));
  return sum;
}

// A rank and a suit, such as "KH".
inline std::string text(Card card) {
  if (card == v1::CARD_UNSPECIFIED || !v1::Card_IsValid(card)) return "??";
  return {"789TJQKA"[card / 10 - 7], "CDHS"[card % 10 - 1]};
}

}  // namespace sedma
