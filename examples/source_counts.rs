//! Prints what one run of scalac's producer analysis does on each method, as tab-separated values.
//!
//!     cargo run --example source_counts -- 9.9 classfiles/java/demo/GuardChain.class

use jvmframes::{Class, Options, Replayer};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let mut options = Options::default();
    options.asm =
        arguments.next().ok_or("usage: source_counts ASM_VERSION CLASS_FILE...")?.parse()?;
    let mut replayer = Replayer::new(options);
    for path in arguments {
        let bytes = std::fs::read(path)?;
        let class = Class::parse(&bytes)?;
        for method in class.methods() {
            let counts = match replayer.count_sources(method) {
                Ok(it) if it.exact => {
                    format!("{}\t{}\t{}\t{}", it.merges, it.slots, it.compared, it.copied)
                }
                Ok(_) => "over budget".to_owned(),
                Err(_) => "-\t-\t-\t-".to_owned(),
            };
            println!("{}\t{}\t{}\t{counts}", class.name(), method.name(), method.descriptor());
        }
    }
    Ok(())
}
