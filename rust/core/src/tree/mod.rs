//! Constituency and dependency trees, stored as flat arrays. No algorithm here is recursive.

mod bracket_tokens;
mod brackets;
mod padding;
mod schedule;
mod shift_reduce_parser;
mod structure;
pub mod sweep;
mod transitions;

pub use brackets::{BracketError, parse_brackets};
pub use padding::{Capacity, PaddedSchedule};
pub use schedule::Schedule;
pub use shift_reduce_parser::ShiftReduceParser;
pub use structure::{NO_INDEX, Tree};
