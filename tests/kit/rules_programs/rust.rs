//! Answers the requests of test_rules.py with the Rust kit's rules.

use prost::Message;
use sedma::{Card, DECK, Deal, Move, Rng, Rules, Turn, sample_deal};

fn text(chosen: Move) -> String {
    match chosen {
        Move::Play(card) => card.to_string(),
        _ => "stop".into(),
    }
}

fn listed(moves: impl Iterator<Item = Move>) -> String {
    moves.map(text).collect::<Vec<_>>().join(",")
}

fn step(deal: &mut Deal, chosen: Move) -> String {
    let (seat, legal, [ours, theirs]) = (deal.seat(), listed(deal.legal_moves()), deal.points());
    match deal.play(&chosen) {
        Ok(()) => format!("{seat}/{legal}/{}/{ours}/{theirs} ", text(chosen)),
        Err(_) => "illegal ".into(),
    }
}

fn end(deal: &Deal) -> String {
    let ([a, b], [c, d]) = (deal.points(), deal.game_points());
    format!("end/{a}/{b}/{c}/{d}")
}

fn rules(players: &str, turning: &str, sevens: &str) -> Rules {
    Rules {
        players: players.parse().unwrap(),
        target: 10,
        turning: turning.into(),
        sevens: sevens.into(),
    }
}

fn print_sample(turn: &Turn, rng: &mut Rng) {
    let sample = sample_deal(turn, rng);
    let (mut deal, mut trace) = (sample.clone(), String::new());
    while !deal.is_over() {
        let chosen = deal.random_move(rng);
        trace += &step(&mut deal, chosen);
    }
    for seat in 0..turn.rules().players {
        print!("{}/", listed(sample.hand(seat).map(Move::Play)));
    }
    let stock = listed(sample.stock().iter().copied().map(Move::Play));
    println!("{stock} {trace}{}", end(&deal));
}

fn count_moves(deals: u32, rng: &mut Rng) -> u64 {
    let (rules, mut deck, mut moves) = (rules("4", "always", "equal"), DECK, 0);
    for _ in 0..deals {
        rng.shuffle(&mut deck);
        let mut deal = Deal::new(&rules, deck, 0);
        while !deal.is_over() {
            deal.play(&deal.random_move(rng)).unwrap();
            moves += 1;
        }
        std::hint::black_box(deal.game_points());
    }
    moves
}

/// The bot of test_native_notes.py.
fn choose_with_note(turn: &Turn) -> Move {
    match turn.table {
        1 => sedma::note("král"),
        2 => sedma::note("ž".repeat(300)),
        _ => {}
    }
    Move::Play(turn.playable().next().unwrap())
}

fn main() -> std::process::ExitCode {
    if std::env::args().len() > 1 {
        return sedma::run(choose_with_note, sedma::Options::default());
    }
    let mut rng = Rng::new(1u32);
    for line in std::io::stdin().lines().map(Result::unwrap) {
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["play", players, turning, sevens, leader, deck, moves] => {
                let deck: Vec<Card> = deck.split(',').map(|card| card.parse().unwrap()).collect();
                let rules = rules(players, turning, sevens);
                let mut deal = Deal::new(&rules, deck.try_into().unwrap(), leader.parse().unwrap());
                for word in moves.split(',') {
                    let chosen = word.parse().map_or(Move::Stop, Move::Play);
                    print!("{}", step(&mut deal, chosen));
                }
                println!("{}", end(&deal));
            }
            ["sample", count, hex] => {
                let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
                let bytes: Vec<u8> = (0..hex.len()).step_by(2).map(byte).collect();
                let turn = Turn::decode(&bytes[..]).unwrap();
                for _ in 0..count.parse().unwrap() {
                    print_sample(&turn, &mut rng);
                }
            }
            ["speed", count] => println!("{}", count_moves(count.parse().unwrap(), &mut rng)),
            _ => panic!("not a request: {line}"),
        }
    }
    std::process::ExitCode::SUCCESS
}
