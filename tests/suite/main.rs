//! The tests of the public API, in one binary so that it is linked once.

mod approval;
mod argument_properties;
mod arguments;
mod builtin_catalogue;
mod builtin_network;
mod builtin_offline;
mod calls;
mod cli;
mod configuration;
mod disclosure;
mod layers;
mod lifecycle;
mod macro_forms;
mod mcp;
mod pipeline;
mod providers;
mod schemas;
mod sessions;
mod skill_files;
mod stored_forms;
mod support;
mod swaig;
mod swaig_actions;
mod threads;
mod types;
