//! Abstract values, and the operations on them that have no effect.

mod call;
mod digest;
mod directness;
mod options;
pub mod pieces;
mod position;
mod provenance;
mod pure;
mod taint;
mod taints;
pub mod text;
mod value;

pub use call::Call;
pub use digest::{digest, state_digest};
pub use directness::Directness;
pub use options::Arguments;
pub use position::Position;
pub use provenance::{Fidelity, Provenance, Source};
pub use pure::compute;
pub use taint::{Carrying, Taint, Trail};
pub use taints::NAMED_TAINTS_PER_CLASS;
pub use text::{file_name, is_content};
pub use value::{Closure, Items, Object, ScopeId, Value, shown};
