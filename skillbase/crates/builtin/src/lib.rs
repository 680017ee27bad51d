//! Skills that are added by name. Each is behind its own feature, and is written with the public API alone.

#![cfg_attr(docsrs, feature(doc_cfg))]
#![warn(missing_docs, missing_debug_implementations)]

#[cfg(feature = "calendar")]
mod calendar;
#[cfg(feature = "datetime")]
mod datetime;
#[cfg(feature = "_fetch")]
mod fetch;
#[cfg(feature = "info-gatherer")]
mod info_gatherer;
#[cfg(feature = "knowledge")]
mod knowledge;
#[cfg(feature = "math")]
mod math;
#[cfg(feature = "mcp-gateway")]
mod mcp_gateway;
#[cfg(feature = "play-background-file")]
mod play_background_file;
#[cfg(feature = "swml-transfer")]
mod swml_transfer;
#[cfg(feature = "weather")]
mod weather;
#[cfg(feature = "web-search")]
mod web_search;
#[cfg(feature = "wikipedia-search")]
mod wikipedia_search;
#[cfg(any(feature = "calendar", feature = "datetime"))]
mod zones;
