//! Notes the compiler, for the facts of a log's build.

use std::env::var;
use std::process::Command;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let version = Command::new(var("RUSTC")?).arg("--version").output()?;
    let version = String::from_utf8(version.stdout)?;
    let compiler: Vec<_> = version.split_whitespace().take(2).collect();
    let is_optimized = var("OPT_LEVEL")? != "0";
    println!(
        "cargo:rustc-env=BUILD_FACTS=compiler={};optimized={};",
        compiler.join(" "),
        if is_optimized { "yes" } else { "no" }
    );
    println!("cargo:rerun-if-changed=build.rs");
    Ok(())
}
