import java.util.Map;
import sedma.kit.Move;
import sedma.kit.Sedma;
import sedma.v1.Turn;

/** The Java bot of test_note_bots.py. */
final class Notes {
  private static final Map<Integer, String> NOTES =
      Map.of(2, "saves the ♥", 3, "🂡".repeat(100_000), 4, "a\ud800b");

  public static void main(String[] args) {
    Sedma.run(Notes::choose, 1);
  }

  private static Move choose(Turn turn) {
    Move move = turn.getMayStop() ? Move.STOP : Move.play(turn.getPlayable(0));
    return NOTES.containsKey(turn.getTable()) ? move.withNote(NOTES.get(turn.getTable())) : move;
  }
}
