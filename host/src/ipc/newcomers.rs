//! The connections that have yet to say Hello. The oldest gives way when there are too many, so
//! that none of them keeps out the game link, and with it Stop everything.

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::{Rc, Weak};
use std::time::Duration;

use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

/// The time that every connection has for its Hello, however many come after it.
const LEAST_STAY: Duration = Duration::from_millis(200);

pub struct Newcomer {
    pub greeted: Cell<bool>,
    pub must_leave: CancellationToken,
    stays_until: Instant,
}

#[derive(Default)]
pub struct Newcomers(VecDeque<Weak<Newcomer>>);

impl Newcomers {
    pub fn add(&mut self) -> Rc<Newcomer> {
        self.0.retain(|it| it.upgrade().is_some_and(|it| !it.greeted.get()));
        let newcomer = Rc::new(Newcomer {
            greeted: Cell::new(false),
            must_leave: CancellationToken::new(),
            stays_until: Instant::now() + LEAST_STAY,
        });
        self.0.push_back(Rc::downgrade(&newcomer));
        newcomer
    }

    /// Says whether there was one.
    pub async fn dismiss_oldest(&self) -> bool {
        for newcomer in self.0.iter().filter_map(Weak::upgrade) {
            if !newcomer.greeted.get() {
                sleep_until(newcomer.stays_until).await;
            }
            if !newcomer.greeted.get() {
                newcomer.must_leave.cancel();
                return true;
            }
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn one_that_says_hello_in_its_time_stays_and_the_next_goes() {
        let mut newcomers = Newcomers::default();
        let (honest, silent) = (newcomers.add(), newcomers.add());
        let greet = async {
            tokio::time::sleep(LEAST_STAY / 2).await;
            honest.greeted.set(true);
        };
        assert!(tokio::join!(newcomers.dismiss_oldest(), greet).0);
        assert_eq!([honest, silent].map(|it| it.must_leave.is_cancelled()), [false, true]);
    }
}
