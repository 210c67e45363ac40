//! The bot's end of the Play stream: hello, frames, and reconnecting.

use std::error::Error;
use std::hash::{BuildHasher, RandomState};
use std::pin::pin;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Code, Request, Status};

use crate::bot::{Bot, Player};
use crate::channel::{Referee, cause, variable};
use crate::v1::referee_service_client::RefereeServiceClient;
use crate::v1::{Hello, PlayRequest};

const FIRST_RETRY: Duration = Duration::from_millis(100);
const LONGEST_RETRY: Duration = Duration::from_secs(2);
// The wait for a welcome is shortest after a lost stream, when clocks may be running. It doubles
// with each failure, so that a slow network still gets through.
const FIRST_WELCOME: Duration = Duration::from_secs(5);
const SHORTEST_WELCOME: Duration = Duration::from_secs(2);
const LONGEST_WELCOME: Duration = Duration::from_secs(10);
const TICK: Duration = Duration::from_millis(200);
const MAX_FRAME_BYTES: usize = 64 << 20;
const REFUSALS: [Code; 4] = [
    Code::Unauthenticated,
    Code::PermissionDenied,
    Code::InvalidArgument,
    Code::FailedPrecondition,
];

/// What a bot tells the referee about itself.
#[derive(Clone, Debug)]
pub struct Options {
    /// How many matches to play at once. The clocks of all their turns may run together.
    pub max_tables: u32,
    /// The program's name. The token, not this, says who is playing.
    pub name: String,
    /// The program's version, which is kept in the records.
    pub version: String,
}

impl Default for Options {
    /// One table, and the name and version in Cargo.toml.
    fn default() -> Self {
        Options {
            max_tables: 1,
            name: env!("CARGO_PKG_NAME").into(),
            version: env!("CARGO_PKG_VERSION").into(),
        }
    }
}

/// Plays until the referee says goodbye or refuses this bot. Return the result from `main`.
pub fn run(mut bot: impl Bot, options: Options) -> ExitCode {
    match play(&mut bot, options) {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("sedma: {message}");
            ExitCode::FAILURE
        }
    }
}

// Not generic, so that an edit to the strategy does not compile the gRPC client again.
fn play(bot: &mut dyn Bot, options: Options) -> Result<(), String> {
    let mut connection = Connection {
        referee: Referee::from_environment()?,
        player: Player::new(bot),
        hello: Hello {
            name: options.name,
            version: options.version,
            max_tables: options.max_tables,
            instance: format!("{:016x}", random()),
            tournament: variable("SEDMA_TOURNAMENT"),
            heartbeats: true,
        },
        welcomed: None,
    };
    // The strategy runs on this thread. The worker keeps the connection alive while it thinks.
    tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .enable_all()
        .build()
        .map_err(|error| format!("cannot start the network thread: {error}"))?
        .block_on(connection.keep_playing())
}

struct Connection<'a> {
    referee: Referee,
    player: Player<'a>,
    hello: Hello,
    welcomed: Option<Instant>,
}

impl Connection<'_> {
    async fn keep_playing(&mut self) -> Result<(), String> {
        let (mut delay, mut reported) = (FIRST_RETRY, None);
        let mut welcome_wait = FIRST_WELCOME;
        while let Err(status) = self.one_stream(welcome_wait).await {
            let address = &self.referee.address;
            let why = match (status.source(), status.message()) {
                (Some(error), _) => cause(error),
                (None, "") => format!("{:?}", status.code()),
                (None, message) => message.to_owned(),
            };
            if REFUSALS.contains(&status.code()) {
                return Err(format!("the referee at {address} refused this bot: {why}"));
            }
            welcome_wait = LONGEST_WELCOME.min(welcome_wait * 2);
            if self.welcomed.take().is_some_and(|at| at.elapsed() > delay) {
                (delay, welcome_wait, reported) = (FIRST_RETRY, SHORTEST_WELCOME, None);
            }
            if reported.as_ref() != Some(&why) {
                eprintln!("sedma: no connection to {address} ({why}); trying again");
                reported = Some(why);
            }
            // Bots that lost the server together should not all return together.
            tokio::time::sleep(delay * (80 + random() as u32 % 21) / 100).await;
            delay = LONGEST_RETRY.min(delay * 2);
        }
        Ok(())
    }

    async fn one_stream(&mut self, mut welcome_wait: Duration) -> Result<(), Status> {
        if self.referee.is_local() {
            // A launched bot cannot reconnect, so it must outwait a suspended referee.
            welcome_wait = Duration::ZERO;
        }
        let (outbox, requests) = tokio::sync::mpsc::unbounded_channel();
        // A send fails only once the stream has ended, and the next read says why.
        let send = |frame| drop(outbox.send(frame));
        send(PlayRequest {
            hello: Some(self.hello.clone()),
            ..PlayRequest::default()
        });
        let mut request = Request::new(UnboundedReceiverStream::new(requests));
        let authorization = self.referee.authorization.clone();
        request
            .metadata_mut()
            .insert("authorization", authorization);

        let opening = async {
            let channel = self.referee.endpoint.connect().await;
            let channel = channel.map_err(|error| Status::unavailable(cause(&error)))?;
            let mut client =
                RefereeServiceClient::new(channel).max_decoding_message_size(MAX_FRAME_BYTES);
            let mut frames = client.play(request).await?.into_inner();
            Ok((frames.message().await?, frames))
        };
        let (mut next, mut frames) = within(welcome_wait, opening).await?;
        let mut limit = Duration::ZERO;
        while let Some(frame) = next {
            if let Some(welcome) = &frame.welcome {
                self.welcomed = Some(Instant::now());
                if !self.referee.is_local() {
                    let (address, entrant) = (&self.referee.address, &welcome.entrant);
                    eprintln!("sedma: connected to {address} as {entrant}");
                }
            }
            if let Some(reply) = self.player.reply(&frame) {
                send(reply);
            }
            if let Some(milliseconds) = frame.silence_limit_ms {
                limit = Duration::from_millis(milliseconds.into());
            }
            next = within(limit, frames.message()).await?;
        }
        Ok(())
    }
}

/// Waits for the referee, for ever if `limit` is zero. It counts ticks and does not read a clock,
/// so however long the process is stopped, that adds only one tick.
async fn within<T>(
    limit: Duration,
    answer: impl Future<Output = Result<T, Status>>,
) -> Result<T, Status> {
    if limit.is_zero() {
        return answer.await;
    }
    let mut answer = pin!(answer);
    for _ in 0..limit.as_millis().div_ceil(TICK.as_millis()) {
        if let Ok(result) = tokio::time::timeout(TICK, &mut answer).await {
            return result;
        }
    }
    Err(Status::unavailable("the link is silent"))
}

/// The standard library seeds its hashers from the system, which saves a dependency.
fn random() -> u64 {
    RandomState::new().hash_one(())
}
