//! Linux and macOS.

pub mod files;
pub mod link;
pub mod paths;
pub mod process;
pub mod signals;
pub mod stdio;
pub mod terminal;
