//! Local control planes, the demo and the end-to-end tests.
