package sedma.kit;

import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import sedma.v1.PlayResponse;

/** Hands one stream's frames, and then its status, from gRPC's thread to the strategy's. */
final class Inbox implements StreamObserver<PlayResponse> {
  private static final long TICK_MS = 200;

  private final BlockingQueue<Optional<PlayResponse>> frames = new LinkedBlockingQueue<>();
  private volatile Status status = Status.OK;

  /**
   * Waits for a frame, for ever if the limit is 0. Returns null when the stream has ended or the
   * limit has passed.
   */
  PlayResponse take(long limitMs) throws InterruptedException {
    // Ticks are counted and no clock is read, so a pause of the process adds only one tick.
    for (long silenceMs = 0; limitMs == 0 || silenceMs < limitMs; silenceMs += TICK_MS) {
      Optional<PlayResponse> frame = frames.poll(TICK_MS, TimeUnit.MILLISECONDS);
      if (frame != null) {
        return frame.orElse(null);
      }
    }
    status = Status.UNAVAILABLE.withDescription("the link is silent");
    return null;
  }

  /** How the stream ended. */
  Status status() {
    return status;
  }

  @Override
  public void onNext(PlayResponse frame) {
    frames.add(Optional.of(frame));
  }

  @Override
  public void onError(Throwable error) {
    status = Status.fromThrowable(error);
    onCompleted();
  }

  @Override
  public void onCompleted() {
    frames.add(Optional.empty());
  }
}
