use std::sync::atomic::AtomicBool;

use super::*;
use crate::scenarios::harness::paused_system;

impl Pending for Vec<u8> {
    type Batch = Self;

    fn take(&mut self) -> Option<Self> {
        (!self.is_empty()).then(|| mem::take(self))
    }

    fn put_back(&mut self, batch: Self) {
        self.splice(..0, batch);
    }
}

#[derive(Clone, Default)]
struct Memory {
    bytes: Arc<Mutex<Vec<u8>>>,
    is_full: Arc<AtomicBool>,
}

impl Writer for Memory {
    type Pending = Vec<u8>;

    fn write(&mut self, batch: &mut Vec<u8>, _: &mut Vec<Waiter>) -> Result<(), WriteError> {
        if self.is_full.load(Ordering::Relaxed) {
            return Err(WriteError { refusal: Refusal::new("Full."), warning: "Full!".into() });
        }
        lock(&self.bytes).append(batch);
        Ok(())
    }
}

struct Owner;

impl Actor for Owner {
    type Context = Context<Self>;
}

/// Adds a byte to a queue, and is answered when that is stored.
struct Add(Arc<WriteBehind<Memory>>, u8);

impl Message for Add {
    type Result = Result<(), Refusal>;
}

impl Handler<Add> for Owner {
    type Result = ResponseFuture<Result<(), Refusal>>;

    fn handle(&mut self, Add(queue, byte): Add, ctx: &mut Context<Self>) -> Self::Result {
        queue.pending(|pending| pending.push(byte));
        queue.flush(ctx);
        Box::pin(queue.stored())
    }
}

fn full_queue(disk: &Disk) -> (Memory, Arc<WriteBehind<Memory>>) {
    let memory = Memory { is_full: Arc::new(true.into()), ..Memory::default() };
    (memory.clone(), WriteBehind::new(memory, Vec::new(), disk.clone()))
}

#[test]
fn a_waiter_is_answered_only_when_all_before_it_is_written() {
    paused_system().block_on(async {
        let (owner, memory) = (Owner.start(), Memory::default());
        let disk =
            Disk::new(TaskTracker::new(), Warnings::default(), Unsaved::default(), Store::Jobs);
        let queue = WriteBehind::new(memory.clone(), Vec::new(), disk);
        let replies: Vec<_> = (0..=255).map(|byte| owner.send(Add(queue.clone(), byte))).collect();
        for (byte, reply) in (0..=255).zip(replies) {
            assert_eq!(reply.await, Ok(Ok(())));
            assert!(lock(&memory.bytes).starts_with(&Vec::from_iter(0..=byte)));
        }
    });
}

#[test]
fn failed_changes_are_retried_in_order_and_warned_of_while_any_queue_fails() {
    paused_system().block_on(async {
        let (owner, warnings) = (Owner.start(), Warnings::default());
        let disk = Disk::new(TaskTracker::new(), warnings.clone(), Unsaved::default(), Store::Jobs);
        let (memory, queue) = full_queue(&disk);
        let (other_memory, other) = full_queue(&disk);
        for add in [Add(queue.clone(), 1), Add(queue.clone(), 2), Add(other.clone(), 3)] {
            assert_eq!(owner.send(add).await, Ok(Err(Refusal::new("Full."))));
        }

        memory.is_full.store(false, Ordering::Relaxed);
        tokio::time::sleep(RETRY_AFTER * 3 / 2).await;
        assert_eq!(queue.stored().await, Ok(()));
        assert_eq!(*lock(&memory.bytes), [1, 2]);
        assert_eq!(warnings.list(), ["Full!"]);

        drop(other);
        other_memory.is_full.store(false, Ordering::Relaxed);
        tokio::time::sleep(RETRY_AFTER * 2).await;
        assert!(warnings.list().is_empty() && lock(&other_memory.bytes).is_empty());
    });
}
