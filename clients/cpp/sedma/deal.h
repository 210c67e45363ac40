// The rules, for bots that look ahead. No move allocates, and only the standard library is needed.
// sampling.h leads from a turn to a Deal, and from a move back to an answer.
#pragma once

#include <algorithm>
#include <array>
#include <stdexcept>

#include "moves.h"

namespace sedma::rules {

struct Options {
  int players = 4;
  bool turning_when_beaten = false;
  bool sevens_supreme = false;
};

// What one seat knows of a deal.
struct View {
  Options options;
  int seat = 0;
  Moves hand;
  int leader = 0;
  std::array<Move, 16> trick;  // In the order of play.
  int trick_size = 0;
  std::array<Moves, 2> won;  // The cards of the earlier tricks, by the side that won them.
};

// The whole state of a deal, hidden cards included. Copy it freely.
class Deal {
 public:
  // Deals `deck`, which has its top card first.
  Deal(Options options, const std::array<Move, 32>& deck, int leader = 0) : Deal(options, leader) {
    Moves cards;
    for (Move card : deck) cards.insert(card);
    if (cards.bits != 0xFFFFFFFF) throw std::invalid_argument("a deck holds each card once");
    std::reverse_copy(deck.begin(), deck.end(), stock_.begin());
    stock_size_ = 32;
    fill_hands();
  }

  // A deal that agrees with the view. Each placing of the unseen cards is equally likely.
  Deal(const View& view, Rng& rng) : Deal(view.options, view.leader) {
    won_ = view.won;
    // Go back to the start of the trick and play it again, so that only `play` knows who holds it.
    Moves seen = won_[0] | won_[1] | view.hand;
    hands_.at(view.seat) = view.hand;
    for (int place = 0; place < view.trick_size; ++place) {
      hands_[(leader_ + place) % options_.players].insert(view.trick.at(place));
      seen.insert(view.trick[place]);
    }
    for (Move card : Moves{0xFFFFFFFF & ~seen.bits}) stock_[stock_size_++] = card;
    rng.shuffle(stock_.data(), stock_size_);
    const int hand_size = std::min(kHandSize, (32 - (won_[0] | won_[1]).size()) / options_.players);
    for (int seat = 0; seat < options_.players; ++seat) {
      for (int held = hands_[seat].size(); held < hand_size; ++held) draw(seat);
    }
    for (int place = 0; place < view.trick_size; ++place) play(view.trick[place]);
  }

  // The seat to move. Its side is `seat() % 2`.
  int seat() const { return seat_; }
  bool may_stop() const { return may_stop_; }
  bool is_over() const { return hands_[seat_].empty(); }
  Moves hand(int seat) const { return hands_.at(seat); }
  int stock_size() const { return stock_size_; }
  // The top card is at depth 0.
  Move stock(int depth) const { return stock_.at(stock_size_ - 1 - depth); }

  int leader() const { return leader_; }
  // The seat that wins the trick if it ends now.
  int holder() const { return holder_; }
  Moves trick_cards() const { return trick_; }
  // The rank led, or 0 before the lead.
  int trick_rank() const { return trick_rank_; }
  // What the trick's cards are worth, without the 10 points for the last trick.
  int trick_points() const { return worth(trick_); }

  // What a side has won so far.
  int points(int side) const {
    return worth(won_.at(side)) + (is_over() && holder_ % 2 == side ? kLastTrickPoints : 0);
  }
  // What the deal gives a side: nothing until it is over.
  int game_points(int side) const {
    if (!is_over() || points(side) < points(1 - side)) return 0;
    return 1 + (points(1 - side) == 0) + won_[1 - side].empty();
  }

  // The cards that the seat to move may play.
  Moves playable() const { return may_stop_ ? hands_[seat_] & turners_ : hands_[seat_]; }
  // The playable cards, and then `kStop` if it is legal.
  Moves legal_moves() const { return playable() | Moves{std::uint64_t{may_stop_} << kStop.index}; }

  // A legal move, each equally likely, in a deal that is not over.
  Move random_move(Rng& rng) const {
    Moves moves = legal_moves();
    const int skipped = rng.below(moves.size());
    // A loop of random length would be mispredicted, and cost more than the move itself.
    for (int place = 0; place < kHandSize - 1; ++place)
      moves.bits &= moves.bits - (place < skipped);
    return moves.front();
  }

  // Makes a move for the seat to move, or throws std::invalid_argument and changes nothing.
  void play(Move move) {
    if (move.index > kStop.index || !legal_moves().contains(move)) refuse(move);
    if (move == kStop) return end_trick();
    if (trick_.empty()) {
      trick_rank_ = move.rank();
      takers_ = turners_ = Moves::of_rank(trick_rank_) | kSevens;
    }
    holder_ = takers_.contains(move) ? seat_ : holder_;
    if (options_.sevens_supreme && kSevens.contains(move)) takers_ = kSevens;
    hands_[seat_].erase(move);
    trick_.insert(move);
    seat_ = after(seat_);
    may_stop_ = seat_ == leader_;
    if (may_stop_ && (is_over() || (options_.turning_when_beaten && holder_ % 2 == leader_ % 2))) {
      end_trick();
    }
  }

 private:
  static constexpr int kHandSize = 4;
  static constexpr int kLastTrickPoints = 10;
  static constexpr Moves kSevens = Moves::of_rank(7);

  Deal(Options options, int leader)
      : options_(options), seat_(leader), leader_(leader), holder_(leader) {
    if ((options.players != 2 && options.players != 4) || leader < 0 || leader >= options.players) {
      throw std::invalid_argument("a deal has 2 or 4 players, and one of them leads");
    }
  }

  static int worth(Moves cards) {
    return 10 * (cards & (Moves::of_rank(10) | Moves::of_rank(14))).size();
  }

  [[noreturn]] static void refuse(Move move) {
    throw std::invalid_argument(move.text() + " is not one of the deal's legal_moves()");
  }

  // The number of players is a power of two, which saves a division.
  int after(int seat) const { return (seat + 1) & (options_.players - 1); }

  void end_trick() {
    won_[holder_ % 2].bits |= trick_.bits;
    trick_ = {};
    trick_rank_ = 0;
    may_stop_ = false;
    seat_ = leader_ = holder_;
    fill_hands();
  }

  void fill_hands() {
    int count = std::min(stock_size_, (kHandSize - hands_[0].size()) * options_.players);
    for (int seat = leader_; count > 0; --count, seat = after(seat)) draw(seat);
  }

  void draw(int seat) { hands_[seat].insert(stock_.at(--stock_size_)); }

  Options options_;
  int seat_, leader_, holder_;
  bool may_stop_ = false;
  std::array<Moves, 4> hands_;
  std::array<Move, 32> stock_;  // The top card is the last of the first `stock_size_`.
  int stock_size_ = 0;
  std::array<Moves, 2> won_;
  Moves trick_;
  int trick_rank_ = 0;
  // The cards that turn the trick, and those that take it now.
  Moves turners_, takers_;
};

}  // namespace sedma::rules
