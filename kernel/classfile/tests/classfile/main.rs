//! One test program, so that the class library is read once.

mod assembler;
mod flow;
mod format;
mod jdk;
mod library;
mod verifier;
mod world;
