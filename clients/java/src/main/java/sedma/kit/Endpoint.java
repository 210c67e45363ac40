package sedma.kit;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.grpc.ChannelCredentials;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.TlsChannelCredentials;
import io.grpc.netty.NettyChannelBuilder;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioDomainSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.ByteArrayInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.UnixDomainSocketAddress;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;

/** Where the referee is, and how to open a channel to it. */
final class Endpoint {
  private static final int MAX_FRAME_BYTES = 64 << 20;
  private static final int MAX_PORT = 65535;
  // One thread however many cores there are: threads count against a sandbox's process limit.
  private static final EventLoopGroup NETWORK =
      new MultiThreadIoEventLoopGroup(
          1, new DefaultThreadFactory("sedma-network", true), NioIoHandler.newFactory());

  private final String target;
  private final NettyChannelBuilder builder;

  /** TLS is used for an https:// address, and for any address when there is a CA file. */
  Endpoint(String address, String caFile) throws IOException {
    target = address.replaceFirst("^https?://", "").replaceFirst("/+$", "");
    ChannelCredentials credentials = credentials(address, caFile);
    builder = isUnix() ? unix(credentials) : tcp(credentials);
    builder.eventLoopGroup(NETWORK).maxInboundMessageSize(MAX_FRAME_BYTES).disableRetry();
  }

  boolean isUnix() {
    return target.startsWith("unix:");
  }

  ManagedChannel open() {
    return builder.build();
  }

  @Override
  public String toString() {
    return target;
  }

  private static ChannelCredentials credentials(String address, String caFile) throws IOException {
    if (!caFile.isEmpty()) {
      return TlsChannelCredentials.newBuilder().trustManager(certificates(caFile)).build();
    }
    return address.startsWith("https://")
        ? TlsChannelCredentials.create()
        : InsecureChannelCredentials.create();
  }

  /** Checked here, because gRPC's own complaint would not say that this file is the cause. */
  private static InputStream certificates(String caFile) throws IOException {
    try (InputStream file = new FileInputStream(caFile)) {
      byte[] pem = file.readAllBytes();
      CertificateFactory.getInstance("X.509").generateCertificate(new ByteArrayInputStream(pem));
      return new ByteArrayInputStream(pem);
    } catch (CertificateException error) {
      throw new IOException(caFile + " holds no certificate in PEM form", error);
    }
  }

  /** No keepalive: a launched bot cannot reconnect, so it must outwait a suspended referee. */
  private NettyChannelBuilder unix(ChannelCredentials credentials) {
    var socket = UnixDomainSocketAddress.of(target.replaceFirst("^unix:(//)?", ""));
    return NettyChannelBuilder.forAddress(socket, credentials)
        .channelType(NioDomainSocketChannel.class, UnixDomainSocketAddress.class)
        .withOption(ChannelOption.SO_KEEPALIVE, null)
        .overrideAuthority("localhost");
  }

  private NettyChannelBuilder tcp(ChannelCredentials credentials) {
    // gRPC would find this out on another thread, and leave the call waiting for ever.
    if (URI.create("//" + target).getPort() > MAX_PORT) {
      throw new IllegalArgumentException("no such port");
    }
    return NettyChannelBuilder.forTarget("dns:///" + target, credentials)
        .channelType(NioSocketChannel.class)
        .proxyDetector(address -> null)
        .keepAliveTime(10, SECONDS)
        .keepAliveTimeout(10, SECONDS);
  }
}
