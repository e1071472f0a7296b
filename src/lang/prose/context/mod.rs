//! What the text around a sentence makes of its acts. `passage` reads a run of blocks.

pub mod asides;
mod excuse;
pub mod fetching;
mod modality;
pub mod passage;
mod patterns;
mod pointer;
