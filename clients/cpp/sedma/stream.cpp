// The bot's end of the Play stream: the channel, hello, frames, and reconnecting.

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>
#include <stdexcept>
#include <thread>

#include "sedma/player.h"
#include "sedma/v1/play.grpc.pb.h"
#include "sedma/watchdog.h"

namespace sedma {
namespace {

using internal::say;
using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kFirstRetry{100};
constexpr std::chrono::milliseconds kLongestRetry{2000};
// The wait for a welcome is shortest after a lost stream, when clocks may be running. It doubles
// with each failure, so that a slow network still gets through.
constexpr std::chrono::milliseconds kFirstWelcome{5000};
constexpr std::chrono::milliseconds kShortestWelcome{2000};
constexpr std::chrono::milliseconds kLongestWelcome{10'000};
constexpr std::chrono::milliseconds kNoLimit{0};
constexpr int kKeepaliveMs = 10'000;
constexpr int kMaxFrameBytes = 64 << 20;

// The value of an environment variable without the space around it, or an empty string.
std::string variable(const char* name) {
  const char* found = std::getenv(name);
  std::string value = found != nullptr ? found : "";
  value.erase(value.find_last_not_of(" \t\r\n") + 1);
  return value.erase(0, value.find_first_not_of(" \t\r\n"));
}

bool remove_prefix(std::string& text, const std::string& prefix) {
  if (text.rfind(prefix, 0) != 0) return false;
  text.erase(0, prefix.size());
  return true;
}

std::string read_certificates(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  if (text.str().find("CERTIFICATE-----") == std::string::npos) {
    throw std::runtime_error("cannot read a PEM certificate from SEDMA_CA_FILE (" + path + ")");
  }
  return text.str();
}

// Where the referee is, as the environment tells it.
struct Referee {
  std::string target = variable("SEDMA_ADDRESS");
  std::string token = variable("SEDMA_TOKEN");
  std::shared_ptr<grpc::ChannelCredentials> credentials;

  Referee() {
    if (target.empty() || token.empty()) {
      throw std::runtime_error(
          "SEDMA_ADDRESS and SEDMA_TOKEN are not both set. "
          "To play on this machine, run in the bot's folder: sedma match . greedy");
    }
    if (std::any_of(token.begin(), token.end(), [](char c) { return c < ' ' || c > '~'; })) {
      throw std::runtime_error("SEDMA_TOKEN has characters that no token has; copy it again");
    }
    const bool https = remove_prefix(target, "https://");
    remove_prefix(target, "http://");
    target.erase(target.find_last_not_of('/') + 1);

    const std::string ca_file = variable("SEDMA_CA_FILE");
    grpc::SslCredentialsOptions tls;
    if (!ca_file.empty()) tls.pem_root_certs = read_certificates(ca_file);
    credentials =
        https || !ca_file.empty() ? grpc::SslCredentials(tls) : grpc::InsecureChannelCredentials();
  }

  bool is_local() const { return target.rfind("unix:", 0) == 0; }

  std::shared_ptr<grpc::Channel> new_channel() const {
    grpc::ChannelArguments arguments;
    // Otherwise http_proxy in the environment captures loopback channels too.
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    // A shared subchannel would make a new channel wait out the backoff of the last one.
    arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
    arguments.SetMaxReceiveMessageSize(kMaxFrameBytes);
    // A launched bot cannot reconnect, so it must outwait a referee that has been suspended.
    if (!is_local()) {
      arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMs);
      arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepaliveMs);
      arguments.SetInt("grpc.http2.ping_timeout_ms", kKeepaliveMs);
      arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
    }
    return grpc::CreateCustomChannel(target, credentials, arguments);
  }
};

bool is_refusal(grpc::StatusCode code) {
  return code == grpc::UNAUTHENTICATED || code == grpc::PERMISSION_DENIED ||
         code == grpc::INVALID_ARGUMENT || code == grpc::FAILED_PRECONDITION;
}

class Connection {
 public:
  explicit Connection(const Bot& bot) : player_(bot) {
    v1::Hello& hello = *first_frame_.mutable_hello();
    hello.set_name(bot.name);
    hello.set_version(bot.version);
    hello.set_max_tables(bot.max_tables);
    hello.set_instance(std::to_string(random_()) + "-" + std::to_string(random_()));
    hello.set_tournament(variable("SEDMA_TOURNAMENT"));
    hello.set_heartbeats(true);
  }

  // Returns after a goodbye, and throws after a refusal.
  void keep_playing() {
    auto delay = kFirstRetry;
    std::string reported;
    for (grpc::Status status = one_stream(); !status.ok(); status = one_stream()) {
      std::string why = status.error_message();
      if (why.empty()) why = "status " + std::to_string(status.error_code());
      if (is_refusal(status.error_code())) {
        throw std::runtime_error("the referee at " + referee_.target + " refused this bot: " + why);
      }
      welcome_wait_ = std::min(welcome_wait_ * 2, kLongestWelcome);
      if (welcomed_ && Clock::now() - *welcomed_ > delay) {
        delay = kFirstRetry;
        welcome_wait_ = kShortestWelcome;
        reported.clear();
      }
      if (why != reported) {
        say("no connection to " + referee_.target + " (" + why + "); trying again");
        reported = why;
      }
      // Bots that lost the server together should not all return together.
      std::this_thread::sleep_for(delay * std::uniform_real_distribution(0.8, 1.0)(random_));
      delay = std::min(delay * 2, kLongestRetry);
    }
  }

 private:
  grpc::Status one_stream() {
    welcomed_.reset();
    const auto stub = v1::RefereeService::NewStub(referee_.new_channel());
    grpc::ClientContext context;
    context.AddMetadata("authorization", "Bearer " + referee_.token);
    internal::Watchdog watchdog([&context] { context.TryCancel(); });
    // A launched bot cannot reconnect, so it must outwait a referee that has been suspended.
    watchdog.expect_within(referee_.is_local() ? kNoLimit : welcome_wait_);
    const auto stream = stub->Play(&context);
    // A write fails only once the stream has ended, and Finish says why.
    stream->Write(first_frame_);
    auto limit = kNoLimit;
    for (v1::PlayResponse frame; stream->Read(&frame);) {
      if (frame.has_welcome()) {
        welcomed_ = Clock::now();
        if (!referee_.is_local()) {
          say("connected to " + referee_.target + " as " + frame.welcome().entrant());
        }
      }
      if (frame.has_silence_limit_ms()) limit = std::chrono::milliseconds(frame.silence_limit_ms());
      watchdog.expect_within(kNoLimit);  // Thinking is not silence.
      const auto reply = player_.reply(frame);
      watchdog.expect_within(limit);
      if (reply) stream->Write(*reply);
    }
    grpc::Status status = stream->Finish();
    if (status.error_code() == grpc::CANCELLED && watchdog.has_fired()) {
      return {grpc::UNAVAILABLE, "the link is silent"};
    }
    return status;
  }

  Referee referee_;
  internal::Player player_;
  std::random_device random_;
  v1::PlayRequest first_frame_;
  std::optional<Clock::time_point> welcomed_;
  std::chrono::milliseconds welcome_wait_ = kFirstWelcome;
};

}  // namespace

int run(const Bot& bot) {
  try {
    Connection(bot).keep_playing();
    return EXIT_SUCCESS;
  } catch (const std::runtime_error& error) {
    say(error.what());
    return EXIT_FAILURE;
  }
}

}  // namespace sedma
