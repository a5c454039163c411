//! Gated releases, holds, rollbacks that stay, and dependencies.

mod dependencies;
mod gates;
mod holds;
mod members;
mod surfaces;
