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
pub use text::{file_name, is_content};
pub use value::{Closure, Items, NAMED_TAINTS_PER_CLASS, Object, ScopeId, Value, shown};
