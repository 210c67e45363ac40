package sedma;

import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.function.Function;

/** The bot's end of the stdio protocol: a line in for each turn, and a line out. */
public final class Lines {
  private static final String SAMPLE =
      "{\"playable\": [\"KH\"], \"trick\": {\"cards\": [\"TC\"]}, \"points\": [0, 0]}";

  private static String pendingNote = "";

  private Lines() {}

  /** Says why you chose the move that you are about to return. Replays show 200 characters. */
  public static void note(String text) {
    // No character takes more than two chars, and a line break would end the answer.
    String whole = String.valueOf(text);
    String cut = whole.substring(0, Math.min(whole.length(), 400));
    pendingNote = " # ".concat(cut.replace('\n', ' '));
  }

  /** Answers turns until the input ends. */
  public static void play(Function<Turn, Move> choose) throws IOException {
    // Only answers go to the real standard output, whatever System.out has been set to.
    var answers = new FileOutputStream(FileDescriptor.out);
    System.setOut(System.err);
    // No clock runs before the first read, so this is the time to load classes.
    Turn.parse(SAMPLE).trick().points();

    var turns = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = turns.readLine(); line != null; line = turns.readLine()) {
      if (!line.isBlank()) {
        answers.write(answer(choose, line).concat("\n").getBytes(StandardCharsets.UTF_8));
      }
    }
  }

  private static String answer(Function<Turn, Move> choose, String line) {
    pendingNote = "";
    try {
      return choose.apply(Turn.parse(line)).toString().concat(pendingNote);
    } catch (RuntimeException | AssertionError | StackOverflowError error) {
      error.printStackTrace();
      System.err.println("The turn was: " + line);
      // An answer that is no move forfeits this match, and leaves the program to play the next.
      return "exception";
    }
  }
}
