package sedma.kit;

import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.stub.MetadataUtils;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import sedma.v1.Hello;
import sedma.v1.PlayRequest;
import sedma.v1.PlayResponse;
import sedma.v1.RefereeServiceGrpc;

/** The bot's end of the Play stream: hello, frames, and reconnecting. */
final class Connection {
  private static final long FIRST_RETRY_MS = 100;
  private static final long LONGEST_RETRY_MS = 2000;
  // The wait for a welcome is shortest after a lost stream, when clocks may be running. It doubles
  // with each failure, so that a slow network still gets through.
  private static final long FIRST_WELCOME_MS = 5000;
  private static final long SHORTEST_WELCOME_MS = 2000;
  private static final long LONGEST_WELCOME_MS = 10_000;
  private static final Set<Status.Code> FINAL_STATUSES =
      Set.of(
          Status.Code.OK,
          Status.Code.UNAUTHENTICATED,
          Status.Code.PERMISSION_DENIED,
          Status.Code.INVALID_ARGUMENT,
          Status.Code.FAILED_PRECONDITION);

  private final Endpoint endpoint;
  private final Metadata headers = new Metadata();
  private final Hello hello;
  private final Player player;
  private boolean welcomed;

  Connection(Endpoint endpoint, String token, Hello hello, Player player) {
    this.endpoint = endpoint;
    this.hello = hello;
    this.player = player;
    var authorization = Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);
    headers.put(authorization, "Bearer " + token);
  }

  /** Plays until the referee says goodbye or refuses this bot, and returns that status. */
  Status play() throws InterruptedException {
    long delayMs = FIRST_RETRY_MS;
    long welcomeWaitMs = FIRST_WELCOME_MS;
    String reported = "";
    while (true) {
      welcomed = false;
      long began = System.nanoTime();
      Status status = oneStream(welcomeWaitMs);
      if (FINAL_STATUSES.contains(status.getCode())) {
        return status;
      }
      welcomeWaitMs = Math.min(welcomeWaitMs * 2, LONGEST_WELCOME_MS);
      if (welcomed && System.nanoTime() - began > TimeUnit.MILLISECONDS.toNanos(delayMs)) {
        delayMs = FIRST_RETRY_MS;
        welcomeWaitMs = SHORTEST_WELCOME_MS;
        reported = "";
      }
      if (!explain(status).equals(reported)) {
        reported = explain(status);
        Sedma.say("no connection to " + endpoint + " (" + reported + "); trying again");
      }
      Thread.sleep(ThreadLocalRandom.current().nextLong(delayMs * 4 / 5, delayMs));
      delayMs = Math.min(delayMs * 2, LONGEST_RETRY_MS);
    }
  }

  /** The server's message, or else the deepest cause, which says more than "io exception". */
  static String explain(Status status) {
    String reason = Objects.toString(status.getDescription(), "");
    for (Throwable cause = status.getCause(); cause != null; cause = cause.getCause()) {
      reason = Objects.toString(cause.getMessage(), cause.toString());
    }
    return reason.isEmpty() ? status.getCode().name() : reason;
  }

  private Status oneStream(long welcomeWaitMs) throws InterruptedException {
    // A channel that was used again would add gRPC's own backoff, of up to two minutes.
    ManagedChannel channel = endpoint.open();
    try {
      // Not the blocking stub: its write waits for ever on a stream that ended with frames unread.
      var inbox = new Inbox();
      var outbox =
          RefereeServiceGrpc.newStub(channel)
              .withExecutor(Runnable::run)
              .withInterceptors(MetadataUtils.newAttachHeadersInterceptor(headers))
              .play(inbox);
      outbox.onNext(PlayRequest.newBuilder().setHello(hello).build());
      // A launched bot cannot reconnect, so it must outwait a suspended referee.
      long limitMs = endpoint.isUnix() ? 0 : welcomeWaitMs;
      for (PlayResponse frame = inbox.take(limitMs); frame != null; frame = inbox.take(limitMs)) {
        if (frame.hasWelcome() || frame.hasSilenceLimitMs()) {
          limitMs = frame.getSilenceLimitMs();
        }
        welcomed |= frame.hasWelcome();
        if (frame.hasWelcome() && !endpoint.isUnix()) {
          Sedma.say("connected to " + endpoint + " as " + frame.getWelcome().getEntrant());
        }
        PlayRequest reply = player.reply(frame);
        if (reply.getSerializedSize() > 0) {
          outbox.onNext(reply);
        }
      }
      return inbox.status();
    } finally {
      channel.shutdownNow();
    }
  }
}
