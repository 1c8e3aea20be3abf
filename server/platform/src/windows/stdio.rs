//! An anonymous pipe cannot be polled, so each has a thread.

pub use tokio::io::{stdin as input, stdout as output};
