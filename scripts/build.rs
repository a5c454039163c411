//! `include_dir!` alone would not notice a new file in an embedded folder.

fn main() {
    println!("cargo::rerun-if-changed=actions");
    println!("cargo::rerun-if-changed=health");
}
