//! Installing and operating.

mod chart;
mod doctor;
mod observability;
mod reference;
mod replicas;
