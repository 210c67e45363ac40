// All that a turn tells you. proto/sedma/v1/play.proto describes each field.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "json.h"

namespace sedma {

struct Card {
  char rank;  // One of 7 8 9 T J Q K A.
  char suit;  // One of C D H S. Suits never matter in play.

  int points() const { return rank == 'T' || rank == 'A' ? 10 : 0; }
  std::string text() const { return {rank, suit}; }
  bool operator==(Card other) const { return rank == other.rank && suit == other.suit; }
  bool operator!=(Card other) const { return !(*this == other); }
};

struct Trick {
  int leader = 0;
  std::vector<Card> cards;  // Empty when you are to lead.
  int holder = 0;           // The seat that wins the trick if it ends now.

  // What its cards are worth, without the 10 points for the last trick.
  int points() const {
    int sum = 0;
    for (Card card : cards) sum += card.points();
    return sum;
  }
};

struct Rules {
  int players = 0;
  int target = 0;
  std::string turning;
  std::string sevens;
};

struct Clock {
  int move_time_ms = 0;
  int bank_ms = 0;
  int increment_ms = 0;
  int margin_ms = 0;
  bool unlimited = false;
};

struct Turn {
  int id = 0;
  int table = 0;
  int seat = 0;  // Your side is `seat % 2`.
  std::vector<Card> hand;
  std::vector<Card> playable;  // Empty when stop is the only answer.
  bool may_stop = false;
  int time_left_ms = 0;
  int seed = 0;  // For repeatable random choices.
  Rules rules;
  Clock clock;
  Trick trick;
  int deal = 0;
  std::vector<Trick> earlier_tricks;
  std::vector<int> points;  // Of sides 0 and 1, in this deal.
  std::vector<int> score;   // Their game points in this match.
  int stock_size = 0;
};

inline std::vector<Card> read_cards(const Json& json) {
  std::vector<Card> cards;
  for (const Json& item : json.items) {
    if (item.text.size() != 2) throw std::runtime_error("'" + item.text + "' is not a card");
    cards.push_back({item.text[0], item.text[1]});
  }
  return cards;
}

inline Trick read_trick(const Json& json) {
  return {json["leader"].number(), read_cards(json["cards"]), json["holder"].number()};
}

inline Turn read_turn(const std::string& line) {
  const Json json = JsonReader(line).value();
  const Json& rules = json["rules"];
  const Json& clock = json["clock"];
  Turn turn;
  turn.id = json["id"].number();
  turn.table = json["table"].number();
  turn.seat = json["seat"].number();
  turn.hand = read_cards(json["hand"]);
  turn.playable = read_cards(json["playable"]);
  turn.may_stop = json["may_stop"].flag();
  turn.time_left_ms = json["time_left_ms"].number();
  turn.seed = json["seed"].number();
  turn.rules = {rules["players"].number(), rules["target"].number(), rules["turning"].text,
                rules["sevens"].text};
  turn.clock = {clock["move_time_ms"].number(), clock["bank_ms"].number(),
                clock["increment_ms"].number(), clock["margin_ms"].number(),
                clock["unlimited"].flag()};
  turn.trick = read_trick(json["trick"]);
  turn.deal = json["deal"].number();
  for (const Json& item : json["earlier_tricks"].items)
    turn.earlier_tricks.push_back(read_trick(item));
  for (const Json& item : json["points"].items) turn.points.push_back(item.number());
  for (const Json& item : json["score"].items) turn.score.push_back(item.number());
  turn.stock_size = json["stock_size"].number();
  if (turn.playable.empty() && !turn.may_stop) {
    throw std::runtime_error("this line is not a turn; to play, run: sedma match . greedy");
  }
  return turn;
}

}  // namespace sedma
