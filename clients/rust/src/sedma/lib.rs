//! The Sedma kit: give [`run`] a function from a [`Turn`] to a [`Move`].

mod bot;
mod channel;
mod game;
mod stream;
mod trust;

/// The messages and the client, generated from `proto/sedma/v1/play.proto`.
#[allow(clippy::all)]
pub mod v1 {
    tonic::include_proto!("sedma.v1");
}

pub use bot::{Bot, Move};
pub use game::{Rank, Suit};
pub use stream::{Options, run};
pub use v1::notice::Event;
pub use v1::{Card, Clock, Notice, Rules, Trick, Turn};
