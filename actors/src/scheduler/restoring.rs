//! What the scheduler does when another program has changed or deleted a journal.

use actix::prelude::*;
use xivmcp_messages::ids::JobId;

use super::{Scheduler, store};
use crate::storage::stored_files::RestoreFiles;

impl Scheduler {
    /// Writes the job's journal again from memory, if it was found changed.
    pub(super) fn restore_if_changed(&mut self, job: &JobId, ctx: &mut Context<Self>) {
        let path = store::path_of(&self.folder, job);
        let is_changed = self.env.files.is_marked_changed(&path);
        let is_being_replaced = (self.channels.get(job))
            .is_some_and(|it| it.journal.pending(|unwritten| unwritten.offset == 0));
        if self.machine.is_only_on_disk(job) {
            // There is nothing to write it from. Whoever reads it next finds the damage.
            self.env.files.stop_watching(&path);
            if let Some(channels) = is_changed.then(|| self.channels.remove(job)).flatten() {
                channels.journal.abandon();
            }
        } else if is_changed && !is_being_replaced {
            self.apply(ctx, |machine| machine.write_journal_again(job));
        }
    }
}

impl Handler<RestoreFiles> for Scheduler {
    type Result = ();

    fn handle(&mut self, RestoreFiles(paths): RestoreFiles, ctx: &mut Context<Self>) {
        for path in paths.iter() {
            if let Some(job) = path.file_stem().and_then(|stem| stem.to_str()) {
                self.restore_if_changed(&job.into(), ctx);
            }
        }
    }
}
