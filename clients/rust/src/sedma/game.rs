//! Helpers on the generated cards, tricks and turns.

use std::fmt;
use std::str::FromStr;

use crate::v1::{Card, Clock, Rules, Trick, Turn};

/// `rank as u8` runs from 7 to 14.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rank {
    Seven = 7,
    Eight,
    Nine,
    Ten,
    Jack,
    Queen,
    King,
    Ace,
}

/// Suits never matter in play.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Suit {
    Clubs = 1,
    Diamonds,
    Hearts,
    Spades,
}

impl Card {
    /// The 32 cards. `Card::Unspecified` is not among them, and has no rank or suit.
    pub fn deck() -> impl Iterator<Item = Card> {
        crate::DECK.into_iter()
    }

    #[inline]
    pub fn rank(self) -> Rank {
        use Rank::*;
        [Seven, Eight, Nine, Ten, Jack, Queen, King, Ace][self as usize / 10 - 7]
    }

    pub fn suit(self) -> Suit {
        use Suit::*;
        [Clubs, Diamonds, Hearts, Spades][self as usize % 10 - 1]
    }

    /// 10 for an ace or a ten, and otherwise 0.
    #[inline]
    pub fn points(self) -> u32 {
        match self.rank() {
            Rank::Ten | Rank::Ace => 10,
            _ => 0,
        }
    }
}

/// A rank and a suit, such as `KH`.
impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Card::Unspecified {
            return f.pad("??");
        }
        let rank = char::from(b"789TJQKA"[self.rank() as usize - 7]);
        let suit = char::from(b"CDHS"[self.suit() as usize - 1]);
        f.pad(&format!("{rank}{suit}"))
    }
}

impl FromStr for Card {
    type Err = String;

    fn from_str(text: &str) -> Result<Card, String> {
        Card::deck()
            .find(|card| card.to_string().eq_ignore_ascii_case(text.trim()))
            .ok_or_else(|| format!("{text:?} is not a card; write a rank and a suit, such as KH"))
    }
}

impl Trick {
    /// The rank led, or `None` before the lead.
    pub fn rank(&self) -> Option<Rank> {
        self.cards().next().map(Card::rank)
    }

    /// What its cards are worth, without the 10 points for the last trick.
    pub fn points(&self) -> u32 {
        self.cards().map(Card::points).sum()
    }
}

impl Turn {
    /// 0 or 1: the index of this seat's side in `points` and `score`.
    pub fn side(&self) -> u32 {
        self.seat % 2
    }

    /// The trick being played. It has no cards when the bot is to lead.
    pub fn trick(&self) -> &Trick {
        static EMPTY: Trick = Trick {
            leader: 0,
            cards: Vec::new(),
            holder: 0,
        };
        self.trick.as_ref().unwrap_or(&EMPTY)
    }

    pub fn rules(&self) -> &Rules {
        self.rules.as_ref().expect("every turn has rules")
    }

    pub fn clock(&self) -> Clock {
        self.clock.unwrap_or_default()
    }
}
