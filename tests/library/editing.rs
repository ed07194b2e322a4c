//! The editable form and its assembler.

use jvmframes::Class;
use jvmframes::edit::ClassEditor;

use crate::support::fixture;

#[test]
fn compiled_classes_go_to_the_form_and_back_byte_for_byte() {
    for name in [
        "java/demo/Assorted.class",
        "java/demo/NestedTry.class",
        "router-2.12.9/demo/Router$.class",
        "sizes/LongJump.class",
    ] {
        let bytes = fixture(name);
        let class = Class::parse(&bytes).unwrap();
        let mut editor = ClassEditor::new(&class);
        for method in class.methods() {
            let code = editor.read(method).unwrap();
            editor.replace_code(method, &code).unwrap();
        }
        assert!(editor.finish().unwrap() == bytes, "{name}");
    }
}
