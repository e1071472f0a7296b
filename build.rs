//! `rules/` is embedded in the binary, so a change there must rebuild it.

fn main() {
    println!("cargo::rerun-if-changed=rules");
}
