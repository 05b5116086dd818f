//! The connections that have yet to say Hello. The oldest gives way when there are too many, so
//! that none of them keeps out the game link, and with it Stop everything.

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::{Rc, Weak};

use tokio_util::sync::CancellationToken;

#[derive(Default)]
pub struct Newcomer {
    pub greeted: Cell<bool>,
    pub must_leave: CancellationToken,
}

#[derive(Default)]
pub struct Newcomers(VecDeque<Weak<Newcomer>>);

impl Newcomers {
    pub fn add(&mut self) -> Rc<Newcomer> {
        self.0.retain(|it| it.upgrade().is_some_and(|it| !it.greeted.get()));
        let newcomer = Rc::default();
        self.0.push_back(Rc::downgrade(&newcomer));
        newcomer
    }

    /// Says whether there was one.
    pub fn dismiss_oldest(&mut self) -> bool {
        let oldest = self.0.iter().filter_map(Weak::upgrade).find(|it| !it.greeted.get());
        oldest.map(|it| it.must_leave.cancel()).is_some()
    }
}
