package sedma;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** A JSON value, as far as a turn needs one. What is missing reads as 0, false or empty. */
final class Json {
  private static final Json MISSING = new Json();

  private final Map<String, Json> members = new HashMap<>();
  private final List<Json> items = new ArrayList<>();
  private String text = "";

  static Json parse(String line) {
    return new Reader(line).value();
  }

  Json get(String key) {
    return members.getOrDefault(key, MISSING);
  }

  <T> List<T> list(Function<Json, T> read) {
    return items.stream().map(read).toList();
  }

  /** A string with its escapes as they were written: no text in a turn has any. */
  String text() {
    return text;
  }

  int number() {
    return text.isEmpty() ? 0 : Integer.parseInt(text);
  }

  boolean isTrue() {
    return text.equals("true");
  }

  private static final class Reader {
    private static final String SEPARATORS = " \t\r\n,:";

    private final String line;
    private int at;

    Reader(String line) {
      this.line = line;
    }

    Json value() {
      Json json = new Json();
      if (take('{')) {
        while (!take('}')) {
          json.members.put(value().text, value());
        }
      } else if (take('[')) {
        while (!take(']')) {
          json.items.add(value());
        }
      } else {
        json.text = take('"') ? string() : word();
      }
      return json;
    }

    private String string() {
      int start = at;
      while (peek() != '"') {
        at += peek() == '\\' ? 2 : 1;
      }
      return line.substring(start, at++);
    }

    private String word() {
      int start = at;
      do {
        at++;
      } while ((SEPARATORS + "]}").indexOf(peek()) < 0);
      return line.substring(start, at);
    }

    private boolean take(char wanted) {
      while (SEPARATORS.indexOf(peek()) >= 0) {
        at++;
      }
      if (peek() != wanted) {
        return false;
      }
      at++;
      return true;
    }

    private char peek() {
      if (at >= line.length()) {
        throw new IllegalArgumentException("this line is not a turn in JSON: " + line);
      }
      return line.charAt(at);
    }
  }
}
