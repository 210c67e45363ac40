//! Your strategy. Edit `choose`.

use std::process::ExitCode;

use sedma::{Card, Move, Options, Rank, Turn};

/// Returns one of `turn.playable()`, or `Move::Stop` if `turn.may_stop`.
/// Call `sedma::note("why")` first, to see your reason at that move in replays.
fn choose(turn: &Turn) -> Move {
    let trick = turn.trick();
    let Some(led) = trick.rank() else {
        return cheapest(turn);
    };

    let ours = trick.holder % 2 == turn.side();
    let of_rank = |rank| turn.playable().find(|card| card.rank() == rank);
    let mut taker = of_rank(led);
    if trick.points() > 0 {
        taker = taker.or(of_rank(Rank::Seven));
    }
    if !ours && let Some(card) = taker {
        return Move::Play(card);
    }
    if turn.may_stop {
        return Move::Stop;
    }

    if ours && let Some(gift) = turn.playable().find(|card| card.points() > 0) {
        return Move::Play(gift);
    }
    cheapest(turn)
}

fn cheapest(turn: &Turn) -> Move {
    let card = turn.playable().min_by_key(|&card| cost(card));
    Move::Play(card.expect("a seat that may not stop has a card to play"))
}

/// How much we would rather keep this card.
fn cost(card: Card) -> u32 {
    match card.rank() {
        Rank::Seven => 2,
        Rank::Ten | Rank::Ace => 1,
        _ => 0,
    }
}

fn main() -> ExitCode {
    let options = Options {
        // All 64 tables may want a move within one time limit. Lower this if `choose` gets slow.
        max_tables: 64,
        ..Options::default()
    };
    sedma::run(choose, options)
}
