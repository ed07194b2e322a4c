//! Reading, weighing, copying and splitting an oversized class, on arbitrary bytes.

#![no_main]

use jvmframes::oversized::OversizedClass;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(class) = OversizedClass::parse(bytes) else { return };
    for method in class.methods() {
        _ = (method.profile(), method.anonymous_copy());
    }
    _ = class.split();
});
