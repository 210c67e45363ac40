package sedma.kit;

import io.grpc.Status;
import java.io.IOException;
import java.util.UUID;
import sedma.v1.Hello;

/** Connects a strategy to the referee that the environment names. */
public final class Sedma {
  private Sedma() {}

  /** Plays up to {@code maxTables} matches at once, and exits the process when it is over. */
  public static void run(Strategy strategy, int maxTables) {
    run(strategy, maxTables, "java", "");
  }

  /** The same, with a name and version that describe the program in the records. */
  public static void run(Strategy strategy, int maxTables, String name, String version) {
    Hello hello =
        Hello.newBuilder()
            .setName(name)
            .setVersion(version)
            .setMaxTables(maxTables)
            .setInstance(UUID.randomUUID().toString())
            .setTournament(setting("SEDMA_TOURNAMENT"))
            .setHeartbeats(true)
            .build();
    String failure = play(strategy, hello);
    if (!failure.isEmpty()) {
      say(failure);
    }
    // Returning would leave the process running if the strategy has started threads.
    System.exit(failure.isEmpty() ? 0 : 1);
  }

  /** Returns why the bot cannot play, or nothing after a goodbye. */
  private static String play(Strategy strategy, Hello hello) {
    String address = setting("SEDMA_ADDRESS");
    String token = setting("SEDMA_TOKEN");
    if (address.isEmpty() || token.isEmpty()) {
      return "SEDMA_ADDRESS and SEDMA_TOKEN are not both set. "
          + "To play on this machine, run: sedma match . greedy";
    }
    if (!token.matches("\\p{Print}+")) {
      return "SEDMA_TOKEN has characters that no token has; copy it again";
    }
    // Netty would look for a network card to name its channels after, and warn in a sandbox.
    System.setProperty("io.netty.machineId", "00:00:00:00:00:01");
    Player.warmUp();
    try {
      var endpoint = new Endpoint(address, setting("SEDMA_CA_FILE"));
      Status status = new Connection(endpoint, token, hello, new Player(strategy)).play();
      return status.isOk()
          ? ""
          : "the referee at " + address + " refused this bot: " + Connection.explain(status);
    } catch (IOException error) {
      return "cannot read SEDMA_CA_FILE: " + error.getMessage();
    } catch (IllegalArgumentException error) {
      return "SEDMA_ADDRESS is " + address + ", not host:port, https://host:port or unix:///path";
    } catch (InterruptedException error) {
      return "interrupted";
    }
  }

  private static String setting(String name) {
    return System.getenv().getOrDefault(name, "").strip();
  }

  static void say(String news) {
    System.err.println("sedma: " + news);
  }
}
