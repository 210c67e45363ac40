//! What an author writes, and what happens when it panics.

use std::cell::Cell;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::v1::action::Choice;
use crate::v1::notice::Event;
use crate::v1::{Action, Card, Notice, PlayRequest, PlayResponse, Turn};

const MAX_REASON_CHARACTERS: usize = 500;
const MAX_NOTE_CHARACTERS: usize = 200;

thread_local! {
    static PENDING_NOTE: Cell<String> = const { Cell::new(String::new()) };
}

/// Says why you chose the move that you are about to return. Replays show the first 200 characters.
/// Call it in `choose`, on its thread.
pub fn note(text: impl AsRef<str>) {
    PENDING_NOTE.set(text.as_ref().chars().take(MAX_NOTE_CHARACTERS).collect());
}

/// The answer to a turn.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Move {
    /// Play this card, which is one of `turn.playable()`.
    Play(Card),
    /// End the trick. Legal if `turn.may_stop`.
    Stop,
    /// Give up the match, for this reason.
    Resign(String),
}

/// A strategy. Any function from `&Turn` to `Move` is one; implement this to hear notices too.
pub trait Bot {
    /// A panic here resigns the turn's table, and no other.
    fn choose(&mut self, turn: &Turn) -> Move;

    /// News for `notice.table`. After a panic here, that table resigns at its next turn.
    fn notice(&mut self, _notice: &Notice) {}

    /// Drop what was kept for tables: the server has restarted, and reuses their numbers.
    fn forget(&mut self) {}
}

impl<F: FnMut(&Turn) -> Move> Bot for F {
    fn choose(&mut self, turn: &Turn) -> Move {
        self(turn)
    }
}

/// Turns the referee's frames into calls of a bot, and its moves into replies.
pub(crate) struct Player<'a> {
    bot: &'a mut dyn Bot,
    epoch: Option<u32>,
    /// Tables whose notice caused a panic, with its message.
    broken: HashMap<u32, String>,
    /// The latest answers, by turn. If they were lost with a link, their turns come again.
    answered: HashMap<u32, Action>,
}

impl<'a> Player<'a> {
    pub fn new(bot: &'a mut dyn Bot) -> Self {
        Player {
            bot,
            epoch: None,
            broken: HashMap::new(),
            answered: HashMap::new(),
        }
    }

    pub fn reply(&mut self, frame: &PlayResponse) -> Option<PlayRequest> {
        if let Some(welcome) = &frame.welcome {
            self.enter(welcome.epoch);
        }
        for notice in &frame.notices {
            self.hear(notice);
        }
        let actions: Vec<_> = frame.turns.iter().map(|turn| self.answer(turn)).collect();
        if !actions.is_empty() {
            self.answered = actions.iter().map(|a| (a.turn_id, a.clone())).collect();
        }
        (!actions.is_empty() || frame.ping != 0).then_some(PlayRequest {
            actions,
            pong: frame.ping,
            hello: None,
        })
    }

    fn enter(&mut self, epoch: u32) {
        if self.epoch.replace(epoch).is_some_and(|last| last != epoch) {
            self.broken.clear();
            self.answered.clear();
            // The panic has been printed, and there is no table to resign.
            let _ = guarded(|| self.bot.forget());
        }
    }

    fn hear(&mut self, notice: &Notice) {
        // A kind of notice that is newer than this kit has no event.
        let Some(event) = &notice.event else { return };
        if let Err(message) = guarded(|| self.bot.notice(notice)) {
            self.broken.insert(notice.table, message);
        }
        match event {
            Event::Fault(fault) if !fault.explanation.is_empty() => {
                let (kind, why) = (&fault.kind, &fault.explanation);
                eprintln!("sedma: forfeited a match ({kind}): {why}");
            }
            Event::MatchEnded(_) | Event::MatchAbandoned(_) => {
                self.broken.remove(&notice.table);
            }
            _ => {}
        }
    }

    fn answer(&mut self, turn: &Turn) -> Action {
        if let Some(action) = self.answered.remove(&turn.id) {
            return action;
        }
        PENDING_NOTE.take();
        let outcome = match self.broken.remove(&turn.table) {
            Some(message) => Err(message),
            None => guarded(|| self.bot.choose(turn)),
        };
        let chosen = outcome.unwrap_or_else(|message| {
            eprintln!("sedma: resigned table {} after a panic", turn.table);
            Move::Resign(format!("panic: {message}"))
        });
        let choice = match chosen {
            Move::Play(card) => Choice::Card(card.into()),
            Move::Stop => Choice::Stop(true),
            Move::Resign(why) => Choice::Resign(why.chars().take(MAX_REASON_CHARACTERS).collect()),
        };
        Action {
            turn_id: turn.id,
            choice: Some(choice),
            note: PENDING_NOTE.take(),
        }
    }
}

/// Runs the author's code. The error is a panic's message, which Rust has already printed.
fn guarded<T>(call: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(call)).map_err(|panic| match panic.downcast::<String>() {
        Ok(message) => *message,
        Err(panic) => panic.downcast_ref::<&str>().unwrap_or(&"").to_string(),
    })
}
