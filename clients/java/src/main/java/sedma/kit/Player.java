package sedma.kit;

import com.google.protobuf.InvalidProtocolBufferException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import sedma.v1.Action;
import sedma.v1.Card;
import sedma.v1.Notice;
import sedma.v1.PlayRequest;
import sedma.v1.PlayResponse;
import sedma.v1.Turn;

/** Answers the referee's frames with a strategy, whose failures cost only their own tables. */
final class Player {
  private final Strategy strategy;
  private final Map<Integer, Throwable> brokenTables = new HashMap<>();
  // The latest answers, by turn. If they were lost with a link, their turns come again.
  private final Map<Integer, Action> answered = new HashMap<>();
  private Integer epoch;

  Player(Strategy strategy) {
    this.strategy = strategy;
  }

  /** Loads the classes that a turn needs while no clock runs. The author's code is not called. */
  static void warmUp() {
    var turn = Turn.newBuilder().addAllHand(Cards.DECK).addAllPlayable(Cards.DECK);
    turn.getRulesBuilder().setTurning("always");
    turn.getClockBuilder();
    turn.getTrickBuilder().addAllCards(Cards.DECK);
    var frame = PlayResponse.newBuilder().addTurns(turn.addPoints(0));
    frame.addNoticesBuilder().getDealEndedBuilder();
    frame.addNoticesBuilder().getMatchEndedBuilder();
    try {
      new Player(Player::rehearse)
          .reply(PlayResponse.parseFrom(frame.build().toByteArray()))
          .toByteArray();
    } catch (InvalidProtocolBufferException error) {
      throw new AssertionError(error);
    }
  }

  private static Move rehearse(Turn turn) {
    var sevens = Cards.ofRank(turn.getPlayableList(), Cards.Rank.SEVEN);
    Card first = sevens.get(0);
    return Cards.points(turn.getTrick().getCardsList()) > 0 ? Move.play(first) : Move.STOP;
  }

  /** The reply to a frame. It is empty if the frame needs none. */
  PlayRequest reply(PlayResponse frame) {
    if (frame.hasWelcome()) {
      enter(frame.getWelcome().getEpoch());
    }
    for (Notice notice : frame.getNoticesList()) {
      hear(notice);
    }
    var reply = PlayRequest.newBuilder().setPong(frame.getPing());
    for (Turn turn : frame.getTurnsList()) {
      Action kept = answered.get(turn.getId());
      reply.addActions(kept != null ? kept : choose(turn).toAction(turn.getId()));
    }
    if (reply.getActionsCount() > 0) {
      answered.clear();
    }
    for (Action action : reply.getActionsList()) {
      answered.put(action.getTurnId(), action);
    }
    return reply.build();
  }

  private void enter(int newEpoch) {
    if (epoch != null && epoch != newEpoch) {
      brokenTables.clear();
      answered.clear();
      try {
        strategy.forget();
      } catch (Throwable error) {
        error.printStackTrace();
      }
    }
    epoch = newEpoch;
  }

  private void hear(Notice notice) {
    if (notice.getEventCase() == Notice.EventCase.EVENT_NOT_SET) {
      return;
    }
    var fault = notice.getFault();
    if (!fault.getExplanation().isEmpty()) {
      Sedma.say("forfeited a match (" + fault.getKind() + "): " + fault.getExplanation());
    }
    try {
      strategy.notice(notice);
    } catch (Throwable error) {
      error.printStackTrace();
      brokenTables.put(notice.getTable(), error);
    }
    if (notice.hasMatchEnded() || notice.hasMatchAbandoned()) {
      brokenTables.remove(notice.getTable());
    }
  }

  private Move choose(Turn turn) {
    Throwable failure = brokenTables.remove(turn.getTable());
    if (failure == null) {
      try {
        return Objects.requireNonNull(strategy.choose(turn), "choose returned null, not a Move");
      } catch (Throwable error) {
        // Errors too: a search that overflows the stack or the heap leaves other tables playable.
        error.printStackTrace();
        failure = error;
      }
    }
    Sedma.say("resigned table " + turn.getTable());
    return Move.resign(failure.toString());
  }
}
