//! Classes that ASM refused. `scripts/check-oversized` runs the results in a JVM.

use jvmframes::Class;
use jvmframes::oversized::OversizedClass;

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("classfiles/oversized/{name}.oversized")).unwrap()
}

#[test]
fn each_becomes_a_class_whose_methods_hotspot_compiles() {
    for name in ["Api", "Ledger", "Tags"] {
        let bytes = fixture(name);
        let oversized = OversizedClass::parse(&bytes).unwrap();
        let method = oversized.methods().next().unwrap();
        let fitted = oversized.split().unwrap();
        let (before, after) = (method.stub().class(), Class::parse(&fitted.bytes).unwrap());
        assert_eq!(after.methods().len(), before.methods().len() + fitted.parts_of(method));
        assert!(after.methods().all(|it| it.code_length() <= 8000), "{name}");
        assert!(after.methods().map(|it| it.code_length()).sum::<u32>() > 60_000, "{name}");
    }
}

#[test]
fn damage_gives_an_error_or_a_result() {
    let (mut random, mut readable) = (fastrand::Rng::with_seed(7), 0);
    for name in ["Ledger", "Tags"] {
        let whole = fixture(name);
        for round in 0..60 {
            let mut bytes = whole.clone();
            for _ in 0..random.usize(1..4) {
                bytes[random.usize(..whole.len())] = random.u8(..);
            }
            let Ok(class) = OversizedClass::parse(&bytes) else { continue };
            for method in class.methods() {
                readable += usize::from(method.profile().is_ok());
                if let Ok(copy) = method.anonymous_copy() {
                    OversizedClass::parse(&copy).unwrap();
                }
            }
            if let Some(Ok(fitted)) = (round % 6 == 0).then(|| class.split()) {
                Class::parse(&fitted.bytes).unwrap();
            }
        }
    }
    assert!((10..120).contains(&readable), "{readable}");
}
