//! Installing and operating.

mod chart;
mod doctor;
mod migration;
mod newer_fields;
mod observability;
mod reference;
mod replicas;
