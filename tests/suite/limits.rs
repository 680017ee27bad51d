//! A limit that is written is enforced.
