//! Your strategy, which looks ahead. Edit `choose`, and `rule_of_thumb` for its play-outs.

use std::process::ExitCode;

use sedma::{Card, Deal, Move, Options, Rank, Rng, Turn, sample_deal};

const SAMPLES: usize = 200;

/// Tries each move in deals that this seat could be playing, and takes the best on average.
fn choose(turn: &Turn) -> Move {
    let mut rng = Rng::new(turn.seed);
    let mut moves: Vec<Move> = sample_deal(turn, &mut rng).legal_moves().collect();
    if moves.len() == 1 {
        return moves.remove(0);
    }
    let mut totals = vec![0; moves.len()];
    for _ in 0..SAMPLES {
        // Every move meets the same samples, so that luck cancels.
        let sample = sample_deal(turn, &mut rng);
        for (first, total) in moves.iter().zip(&mut totals) {
            *total += play_out(sample.clone(), first).points()[turn.side() as usize];
        }
    }
    let best = (0..moves.len()).max_by_key(|&i| totals[i]).unwrap();
    sedma::note(format!(
        "expects {} points",
        totals[best] as usize / SAMPLES
    ));
    moves.remove(best)
}

fn play_out(mut deal: Deal, first: &Move) -> Deal {
    deal.play(first).unwrap();
    while !deal.is_over() {
        deal.play(&rule_of_thumb(&deal)).unwrap();
    }
    deal
}

/// How every seat plays in a play-out. Random moves would plan against players who waste tens.
fn rule_of_thumb(deal: &Deal) -> Move {
    let cheapest = || deal.playable().min_by_key(|&card| cost(card));
    let of_rank = |rank| deal.playable().find(|card| card.rank() == rank);
    let ours = deal.holder() % 2 == deal.seat() % 2;
    let wanted = match deal.trick_rank() {
        None => None,
        Some(_) if ours && deal.may_stop() => None,
        Some(_) if ours => deal.playable().find(|card| card.points() > 0),
        Some(led) if deal.trick_points() > 0 => of_rank(led).or(of_rank(Rank::Seven)),
        Some(led) => of_rank(led),
    };
    if wanted.is_none() && deal.may_stop() {
        return Move::Stop;
    }
    Move::Play(wanted.or_else(cheapest).unwrap())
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
        // All 64 tables may want a move within one time limit. Lower this if you raise SAMPLES.
        max_tables: 64,
        ..Options::default()
    };
    sedma::run(choose, options)
}
