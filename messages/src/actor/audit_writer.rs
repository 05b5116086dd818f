//! Messages to the audit writer.

use super::message;
use crate::Refusal;
use crate::audit::{AuditEntry, AuditPage, AuditQuery};

/// How far a line has come when [`Record`] is answered.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Durability {
    /// With the operating system: it survives the host being killed.
    Written,
    /// On the disk: it survives a power cut.
    Synced,
}

message! {
    /// Appends a line. Lines keep the order of their messages.
    Record { entry: AuditEntry, durability: Durability } -> Result<(), Refusal>
}

message! {
    ReadAudit { query: AuditQuery } -> Result<AuditPage, Refusal>
}

message! {
    /// Answered once every earlier line is on the disk.
    FlushAudit {} -> Result<(), Refusal>
}
