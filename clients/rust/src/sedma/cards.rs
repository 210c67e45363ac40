//! Sets of cards, as one bit for each.

use std::fmt;

use crate::{Card, Card::*, Rank};

/// The 32 cards in order.
#[rustfmt::skip]
pub const DECK: [Card; 32] = [
    SevenClubs, SevenDiamonds, SevenHearts, SevenSpades,
    EightClubs, EightDiamonds, EightHearts, EightSpades,
    NineClubs, NineDiamonds, NineHearts, NineSpades,
    TenClubs, TenDiamonds, TenHearts, TenSpades,
    JackClubs, JackDiamonds, JackHearts, JackSpades,
    QueenClubs, QueenDiamonds, QueenHearts, QueenSpades,
    KingClubs, KingDiamonds, KingHearts, KingSpades,
    AceClubs, AceDiamonds, AceHearts, AceSpades,
];

/// A set of cards, which iterates in the order of `DECK`.
#[derive(Clone, PartialEq, Eq)]
pub struct Cards(pub(crate) u32);

/// The bit of a card, and none for `Card::Unspecified`.
#[inline]
pub(crate) fn bit(card: Card) -> u32 {
    const BITS: [u32; AceSpades as usize + 1] = {
        let (mut bits, mut index) = ([0; AceSpades as usize + 1], 0);
        while index < DECK.len() {
            bits[DECK[index] as usize] = 1 << index;
            index += 1;
        }
        bits
    };
    BITS[card as usize]
}

pub(crate) fn bits(cards: impl Iterator<Item = Card>) -> u32 {
    cards.fold(0, |set, card| set | bit(card))
}

#[inline]
pub(crate) const fn rank_bits(rank: Rank) -> u32 {
    0xF << (4 * (rank as u32 - 7))
}

impl Iterator for Cards {
    type Item = Card;

    #[inline]
    fn next(&mut self) -> Option<Card> {
        let card = DECK.get(self.0.trailing_zeros() as usize)?;
        self.0 &= self.0 - 1;
        Some(*card)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let count = self.0.count_ones() as usize;
        (count, Some(count))
    }
}

impl ExactSizeIterator for Cards {}

impl fmt::Debug for Cards {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.clone().map(|card| card.to_string()).collect();
        write!(f, "[{}]", names.join(" "))
    }
}
