// The small values that the rules in deal.h work with.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

namespace sedma::rules {

// A card or a stop.
struct Move {
  std::uint8_t index = 0;  // 0 to 31 are the cards 7C 7D 7H 7S 8C ... AS, and 32 is a stop.

  // From 7 to 14: the jack is 11 and the ace 14.
  constexpr int rank() const { return index / 4 + 7; }
  constexpr int points() const { return rank() == 10 || rank() == 14 ? 10 : 0; }
  constexpr bool operator==(Move other) const { return index == other.index; }
  constexpr bool operator!=(Move other) const { return index != other.index; }
  std::string text() const {
    return index < 32 ? std::string{"789TJQKA"[index / 4], "CDHS"[index % 4]} : "stop";
  }
};

inline constexpr Move kStop{32};

// A set of moves, such as a hand. A `for` loop gives them in the order of their indices.
struct Moves {
  std::uint64_t bits = 0;

  static constexpr Moves of_rank(int rank) { return {0xFULL << 4 * (rank - 7)}; }

  constexpr bool empty() const { return bits == 0; }
  constexpr int size() const {
    std::uint64_t sums = bits - (bits >> 1 & 0x5555555555555555);
    sums = (sums & 0x3333333333333333) + (sums >> 2 & 0x3333333333333333);
    return static_cast<int>(((sums + (sums >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56);
  }
  constexpr bool contains(Move move) const { return (bits >> move.index & 1) != 0; }
  // The first move of a set that is not empty.
  constexpr Move front() const {
    return {static_cast<std::uint8_t>(Moves{~bits & (bits - 1)}.size())};
  }
  constexpr void insert(Move move) { bits |= 1ULL << move.index; }
  constexpr void erase(Move move) { bits &= ~(1ULL << move.index); }
  constexpr Moves operator&(Moves other) const { return {bits & other.bits}; }
  constexpr Moves operator|(Moves other) const { return {bits | other.bits}; }

  // The set is its own iterator.
  constexpr Moves begin() const { return *this; }
  constexpr Moves end() const { return {}; }
  constexpr Move operator*() const { return front(); }
  constexpr void operator++() { bits &= bits - 1; }
  constexpr bool operator!=(Moves other) const { return bits != other.bits; }
};

// A quick generator (SplitMix64). Unlike std::shuffle, it repeats with every standard library.
class Rng {
 public:
  explicit Rng(std::uint64_t seed) : state_(seed) {}

  // A number from 0 to `limit - 1`.
  int below(int limit) {
    std::uint64_t bits = state_ += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return static_cast<int>((bits >> 32) * static_cast<std::uint64_t>(limit) >> 32);
  }

  void shuffle(Move* cards, int count) {
    for (; count > 1; --count) std::swap(cards[count - 1], cards[below(count)]);
  }

 private:
  std::uint64_t state_;
};

}  // namespace sedma::rules
