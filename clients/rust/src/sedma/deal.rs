//! The rules, for bots that look ahead. Nothing here allocates.

use std::{error, fmt};

use crate::cards::{bit, bits, rank_bits};
use crate::{Card, Cards, DECK, Move, Rank, Rng, Rules, Turn};

const HAND_SIZE: u32 = 4;
const LAST_TRICK_POINTS: u32 = 10;
const SEVENS: u32 = rank_bits(Rank::Seven);
const TENS_AND_ACES: u32 = rank_bits(Rank::Ten) | rank_bits(Rank::Ace);

/// The whole state of a deal, hidden cards included.
#[derive(Clone, Debug, Default)]
pub struct Deal {
    players: u32,
    turns_always: bool,
    sevens_supreme: bool,
    hands: [u32; 4],
    /// Its last `stock_size` cards are the stock.
    deck: [Card; 32],
    stock_size: usize,
    points: [u32; 2],
    has_won_trick: [bool; 2],
    seat: u32,
    leader: u32,
    holder: u32,
    may_stop: bool,
    trick: u32,
    trick_points: u32,
    /// The cards that turn the trick, and those that take it now.
    turners: u32,
    takers: u32,
}

/// A move that the rules do not allow now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IllegalMove;

impl fmt::Display for IllegalMove {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the move is not one of the deal's legal_moves()")
    }
}

impl error::Error for IllegalMove {}

/// A deal that agrees with all that the seat has seen. Each placing of the other cards is equally
/// likely.
pub fn sample_deal(turn: &Turn, rng: &mut Rng) -> Deal {
    let (trick, players) = (turn.trick(), turn.rules().players);
    let mut deal = Deal::undealt(turn.rules(), trick.leader);
    deal.points = [turn.points[0], turn.points[1]];
    let mut unplayed = u32::MAX;
    for earlier in &turn.earlier_tricks {
        unplayed &= !bits(earlier.cards());
        deal.has_won_trick[earlier.holder as usize % 2] = true;
    }

    // Go back to the start of the trick and play it again, so that only `play` knows who holds it.
    deal.hands[turn.seat as usize] = bits(turn.hand());
    for (seat, card) in (trick.leader..).zip(trick.cards()) {
        deal.hands[(seat % players) as usize] |= bit(card);
    }
    let unseen = Cards(unplayed & !bits(turn.hand().chain(trick.cards())));
    deal.stock_size = unseen.len();
    let stock = &mut deal.deck[DECK.len() - deal.stock_size..];
    for (place, card) in stock.iter_mut().zip(unseen) {
        *place = card;
    }
    rng.shuffle(stock);
    let hand_size = HAND_SIZE.min(unplayed.count_ones() / players);
    for seat in 0..players {
        for _ in deal.hands[seat as usize].count_ones()..hand_size {
            deal.draw(seat);
        }
    }
    for card in trick.cards() {
        deal.play_card(card);
    }
    deal
}

impl Deal {
    /// Deals `deck`, which has its top card first. Panics if a card or the leader does not exist.
    pub fn new(rules: &Rules, deck: [Card; 32], leader: u32) -> Deal {
        assert!(
            bits(deck.into_iter()) == u32::MAX,
            "a deck holds each card once"
        );
        let mut deal = Deal::undealt(rules, leader);
        (deal.deck, deal.stock_size) = (deck, deck.len());
        deal.fill_hands();
        deal
    }

    fn undealt(rules: &Rules, leader: u32) -> Deal {
        assert!(matches!(rules.players, 2 | 4), "players must be 2 or 4");
        assert!(leader < rules.players, "there is no seat {leader}");
        Deal {
            players: rules.players,
            turns_always: rules.turning != "when_beaten",
            sevens_supreme: rules.sevens == "supreme",
            seat: leader,
            leader,
            holder: leader,
            ..Deal::default()
        }
    }

    /// The seat to move. Its side is `seat() % 2`.
    pub fn seat(&self) -> u32 {
        self.seat
    }

    pub fn may_stop(&self) -> bool {
        self.may_stop
    }

    #[inline]
    pub fn is_over(&self) -> bool {
        self.hands[self.seat as usize] == 0
    }

    #[inline]
    pub fn hand(&self, seat: u32) -> Cards {
        Cards(self.hands[seat as usize])
    }

    /// The top card is first.
    pub fn stock(&self) -> &[Card] {
        &self.deck[DECK.len() - self.stock_size..]
    }

    /// The seat that led, or is to lead, the trick being played.
    pub fn leader(&self) -> u32 {
        self.leader
    }

    /// The seat that wins the trick if it ends now.
    pub fn holder(&self) -> u32 {
        self.holder
    }

    /// The rank led, or `None` before the lead.
    #[inline]
    pub fn trick_rank(&self) -> Option<Rank> {
        (self.trick != 0).then(|| DECK[self.turners.ilog2() as usize].rank())
    }

    pub fn trick_cards(&self) -> Cards {
        Cards(self.trick)
    }

    /// What the trick's cards are worth, without the 10 points for the last trick.
    pub fn trick_points(&self) -> u32 {
        self.trick_points
    }

    /// What sides 0 and 1 have won so far.
    pub fn points(&self) -> [u32; 2] {
        self.points
    }

    /// What the deal gives sides 0 and 1: nothing until it is over.
    pub fn game_points(&self) -> [u32; 2] {
        let mut won = [0, 0];
        if self.is_over() {
            let loser = usize::from(self.points[0] > self.points[1]);
            let (no_points, no_trick) = (self.points[loser] == 0, !self.has_won_trick[loser]);
            won[1 - loser] = 1 + u32::from(no_points) + u32::from(no_trick);
        }
        won
    }

    /// The cards that the seat to move may play.
    #[inline]
    pub fn playable(&self) -> Cards {
        let allowed = if self.may_stop {
            self.turners
        } else {
            u32::MAX
        };
        Cards(self.hands[self.seat as usize] & allowed)
    }

    /// The playable cards, and then `Move::Stop` if it is legal.
    pub fn legal_moves(&self) -> impl Iterator<Item = Move> + use<> {
        let stop = self.may_stop.then_some(Move::Stop);
        self.playable().map(Move::Play).chain(stop)
    }

    /// A legal move, each equally likely, in a deal that is not over.
    #[inline]
    pub fn random_move(&self, rng: &mut Rng) -> Move {
        let mut cards = self.playable();
        let skipped = rng.below(cards.len() + usize::from(self.may_stop));
        // A loop of random length would be mispredicted, and cost more than the move itself.
        for place in 0..HAND_SIZE as usize - 1 {
            cards.0 &= cards.0.wrapping_sub(u32::from(place < skipped));
        }
        cards.next().map_or(Move::Stop, Move::Play)
    }

    /// Makes a move for the seat to move. An illegal one changes nothing.
    #[inline]
    pub fn play(&mut self, chosen: &Move) -> Result<(), IllegalMove> {
        match *chosen {
            Move::Play(card) if self.playable().0 & bit(card) != 0 => self.play_card(card),
            Move::Stop if self.may_stop => self.end_trick(),
            _ => return Err(IllegalMove),
        }
        Ok(())
    }

    #[inline]
    fn play_card(&mut self, card: Card) {
        let played = bit(card);
        if self.trick == 0 {
            self.turners = 0xF << (played.trailing_zeros() & !3) | SEVENS;
            self.takers = self.turners;
        }
        if played & self.takers != 0 {
            self.holder = self.seat;
        }
        if self.sevens_supreme && played & SEVENS != 0 {
            self.takers = SEVENS;
        }
        self.hands[self.seat as usize] ^= played;
        self.trick |= played;
        self.trick_points += 10 * u32::from(played & TENS_AND_ACES != 0);
        self.seat = self.after(self.seat);
        self.may_stop = self.seat == self.leader;
        let is_beaten = self.holder % 2 != self.leader % 2;
        if self.may_stop && (self.is_over() || !(self.turns_always || is_beaten)) {
            self.end_trick();
        }
    }

    fn end_trick(&mut self) {
        let side = self.holder as usize % 2;
        (self.seat, self.leader, self.may_stop) = (self.holder, self.holder, false);
        self.fill_hands();
        self.points[side] += self.trick_points + LAST_TRICK_POINTS * u32::from(self.is_over());
        self.has_won_trick[side] = true;
        (self.trick, self.trick_points) = (0, 0);
    }

    fn fill_hands(&mut self) {
        let lacking = HAND_SIZE - self.hands[0].count_ones();
        let mut seat = self.leader;
        for _ in 0..self.stock_size.min((lacking * self.players) as usize) {
            self.draw(seat);
            seat = self.after(seat);
        }
    }

    fn draw(&mut self, seat: u32) {
        self.hands[seat as usize] |= bit(self.deck[DECK.len() - self.stock_size]);
        self.stock_size -= 1;
    }

    /// The number of players is a power of two, which saves a division.
    fn after(&self, seat: u32) -> u32 {
        (seat + 1) & (self.players - 1)
    }
}
