//! The tests of this crate's public API, in one binary so that it is linked once.

mod approval;
mod argument_properties;
mod arguments;
mod calls;
mod configuration;
mod interruptions;
mod lifecycle;
mod limits;
mod pipeline;
mod prompts;
mod raw_schemas;
mod repairs;
mod schemas;
mod sessions;
mod stores;

// The configuration of a skill has a key for each host that is linked, and one test compares it with SignalWire's.
inventory::submit!(
    skillbase::hosting::Dialect::new("swaig", "swaig", |_| Ok(Vec::new())).listing_fields("Any.")
);
