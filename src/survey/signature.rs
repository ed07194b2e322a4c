//! Classes and parameters as a programmer writes them.

use crate::classfile::{descriptor, pool};

/// `Router$` for `demo/Router$`.
pub(crate) fn simple_name(class: &str) -> &str {
    class.rsplit('/').next().unwrap_or(class)
}

/// `Object` and `int[]` for `(Ljava/lang/Object;[I)V`. `None` if the descriptor is malformed.
pub(crate) fn parameter_names(method_descriptor: &str) -> Option<Vec<String>> {
    let mut names = Vec::new();
    let parsed = descriptor::parse_method(method_descriptor.as_bytes(), |parameter| {
        let class = pool::text(parameter.element_class().unwrap_or_default());
        let element = match parameter.element_letter() {
            b'B' => "byte",
            b'C' => "char",
            b'D' => "double",
            b'F' => "float",
            b'I' => "int",
            b'J' => "long",
            b'S' => "short",
            b'Z' => "boolean",
            _ => simple_name(&class),
        };
        names.push(format!("{element}{}", "[]".repeat(parameter.dimensions)));
    });
    parsed.ok().map(|_| names)
}
