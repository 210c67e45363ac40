// Answers the requests of test_rules.py with the rules of either C++ kit.

#include <iostream>
#include <sstream>

#include "sedma/sampling.h"

using namespace sedma::rules;
using std::to_string;

#ifdef STDIO
void answer(const std::string& line) { std::fprintf(sedma::kAnswers, "%s\n", line.c_str()); }

sedma::Turn read_turn(const std::string& json) { return sedma::read_turn(json); }
#else
void answer(const std::string& line) { std::cout << line << '\n'; }

sedma::Turn read_turn(const std::string& hex) {
  std::string bytes;
  for (std::size_t at = 0; at < hex.size(); at += 2) {
    bytes += static_cast<char>(std::stoi(hex.substr(at, 2), nullptr, 16));
  }
  sedma::Turn turn;
  if (!turn.ParseFromString(bytes)) throw std::runtime_error("not a turn: " + hex);
  return turn;
}

// The bot of test_native_notes.py.
sedma::Move choose_with_note(const sedma::Turn& turn) {
  std::string long_note;
  for (int count = 0; count < 300; ++count) long_note += "ž";
  if (turn.table() == 1) sedma::note("král");
  if (turn.table() == 2) sedma::note(long_note);
  if (turn.table() == 9) sedma::note("\xFF|\xC0\x80|\xED\xA0\x80|\xF4\x90\x80\x80|♥🂡|\xE2\x99");
  return turn.playable(0);
}
#endif

Move read_move(std::istream& list) {
  std::string word;
  std::getline(list, word, ',');
  Move move;
  while (move != kStop && move.text() != word) ++move.index;
  return move;
}

std::string listed(Moves moves) {
  std::string list;
  for (Move move : moves) list += (list.empty() ? "" : ",") + move.text();
  return list;
}

std::string points(const Deal& deal) {
  return "/" + to_string(deal.points(0)) + "/" + to_string(deal.points(1));
}

std::string step(Deal& deal, Move move) {
  const std::string legal = listed(deal.legal_moves());
  std::string word = to_string(deal.seat()) + "/" + legal + "/" + move.text() + points(deal) + " ";
  try {
    deal.play(move);
  } catch (const std::invalid_argument&) {
    return "illegal ";
  }
  return word;
}

std::string end(const Deal& deal) {
  const std::string won = to_string(deal.game_points(0)) + "/" + to_string(deal.game_points(1));
  return "end" + points(deal) + "/" + won;
}

void play() {
  int players = 0, leader = 0;
  std::string turning, sevens, cards, moves, trace;
  std::cin >> players >> turning >> sevens >> leader >> cards >> moves;
  std::istringstream list(cards + "," + moves);
  std::array<Move, 32> deck;
  for (Move& card : deck) card = read_move(list);
  Deal deal({players, turning == "when_beaten", sevens == "supreme"}, deck, leader);
  while (!list.eof()) trace += step(deal, read_move(list));
  answer(trace + end(deal));
}

void sample(int count, Rng& rng) {
  std::string line;
  std::getline(std::cin >> std::ws, line);
  const sedma::Turn turn = read_turn(line);
  for (; count > 0; --count) {
    const Deal sample = sedma::sample_deal(turn, rng);
    Deal deal = sample;
    std::string trace, cards;
    while (!deal.is_over()) trace += step(deal, deal.random_move(rng));
    for (int seat = 0; seat < sedma::to_view(turn).options.players; ++seat) {
      cards += listed(sample.hand(seat)) + "/";
    }
    for (int depth = 0; depth < sample.stock_size(); ++depth) {
      cards += (depth > 0 ? "," : "") + sample.stock(depth).text();
    }
    answer(cards + " " + trace + end(deal));
  }
}

void speed(int count, Rng& rng) {
  std::array<Move, 32> deck;
  for (std::uint8_t index = 0; index < 32; ++index) deck[index] = {index};
  long moves = 0;
  [[maybe_unused]] volatile int result = 0;
  for (; count > 0; --count) {
    rng.shuffle(deck.data(), 32);
    Deal deal({}, deck);
    for (; !deal.is_over(); ++moves) deal.play(deal.random_move(rng));
    result = deal.game_points(0);
  }
  answer(to_string(moves));
}

int main([[maybe_unused]] int word_count, char**) {
#ifndef STDIO
  sedma::Bot bot;
  bot.choose = choose_with_note;
  if (word_count > 1) return sedma::run(bot);
#endif
  Rng rng(1);
  int count = 0;
  for (std::string request; std::cin >> request;) {
    if (request == "play") play();
    if (request == "sample" && std::cin >> count) sample(count, rng);
    if (request == "speed" && std::cin >> count) speed(count, rng);
  }
}
