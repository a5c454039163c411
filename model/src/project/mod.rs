//! The rules of an AppProject. Apply them to [`crate::Config::effective_project`].

mod impersonation;
mod permissions;
mod signatures;
mod windows;

pub use self::{impersonation::ServiceAccountError, windows::WindowError};

#[cfg(test)]
mod tests;
