//! One function for each page: it asks for what the visitor may see, and names a template.

pub(super) mod application;
pub(super) mod applications;
pub(super) mod editor;
pub(super) mod fleet;
pub(super) mod notifications;
pub(super) mod settings;
