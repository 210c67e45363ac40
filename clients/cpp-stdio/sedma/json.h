// A small JSON reader. Keys may come in any order, and a missing one reads as zero or empty.
#pragma once

#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace sedma {

struct Json {
  std::string key;          // Its name, if it is a member of an object.
  std::string text;         // A number or word as written, or a string with its escapes as written.
  std::vector<Json> items;  // The elements of an array, or the members of an object.

  const Json& operator[](std::string_view name) const {
    static const Json missing;
    for (const Json& item : items) {
      if (item.key == name) return item;
    }
    return missing;
  }

  int number() const { return static_cast<int>(std::strtol(text.c_str(), nullptr, 10)); }
  bool flag() const { return text == "true"; }
};

class JsonReader {
 public:
  explicit JsonReader(std::string_view line) : rest_(line) {}

  Json value(int depth = 0) {
    if (depth > kMaxDepth) throw std::runtime_error("the JSON is nested too deeply");
    Json json;
    const bool object = take('{');
    if (object || take('[')) {
      const char close = object ? '}' : ']';
      if (take(close)) return json;
      do {
        json.items.push_back(object ? member(depth + 1) : value(depth + 1));
      } while (take(','));
      expect(close);
    } else {
      json.text = take('"') ? rest_of_string() : cut(rest_.find_first_of(",]} \t\r\n"));
    }
    return json;
  }

 private:
  static constexpr int kMaxDepth = 64;

  Json member(int depth) {
    expect('"');
    const std::string key = rest_of_string();
    expect(':');
    Json json = value(depth);
    json.key = key;
    return json;
  }

  std::string rest_of_string() {
    std::size_t length = 0;
    while (length < rest_.size() && rest_[length] != '"') length += rest_[length] == '\\' ? 2 : 1;
    std::string text = cut(length);
    expect('"');
    return text;
  }

  std::string cut(std::size_t length) {
    std::string text(rest_.substr(0, length));
    rest_.remove_prefix(text.size());
    return text;
  }

  bool take(char mark) {
    cut(rest_.find_first_not_of(" \t\r\n"));
    if (rest_.empty() || rest_.front() != mark) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void expect(char mark) {
    if (take(mark)) return;
    throw std::runtime_error(std::string("the JSON lacks a ") + mark + " before '" + cut(20) + "'");
  }

  std::string_view rest_;
};

}  // namespace sedma
