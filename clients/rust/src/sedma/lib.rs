//! The Sedma kit: give [`run`] a function from a [`Turn`] to a [`Move`].

mod bot;
mod cards;
mod channel;
mod deal;
mod game;
mod rng;
mod stream;
mod trust;

/// The messages and the client, generated from `proto/sedma/v1/play.proto`.
#[allow(clippy::all)]
pub mod v1 {
    tonic::include_proto!("sedma.v1");
}

pub use bot::{Bot, Move, note};
pub use cards::{Cards, DECK};
pub use deal::{Deal, IllegalMove, sample_deal};
pub use game::{Rank, Suit};
pub use rng::Rng;
pub use stream::{Options, run};
pub use v1::notice::Event;
pub use v1::{Card, Clock, Notice, Rules, Trick, Turn};
