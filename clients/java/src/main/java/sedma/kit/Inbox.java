package sedma.kit;

import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import sedma.v1.PlayResponse;

/** Hands one stream's frames, and then its status, from gRPC's thread to the strategy's. */
final class Inbox implements StreamObserver<PlayResponse> {
  private final BlockingQueue<Optional<PlayResponse>> frames = new LinkedBlockingQueue<>();
  private volatile Status status = Status.OK;

  /** Waits for a frame. Returns null when the stream has ended. */
  PlayResponse take() throws InterruptedException {
    return frames.take().orElse(null);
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
