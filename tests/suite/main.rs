//! The tests of the public API, in one binary so that it is linked once.

mod approval;
mod argument_properties;
mod arguments;
mod calls;
mod cli;
mod configuration;
mod lifecycle;
mod macro_forms;
mod schemas;
mod sessions;
mod support;
mod types;
