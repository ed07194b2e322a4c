//! Splits that are right, each with small changes that make it wrong.

use super::notation::verdict;
use crate::split_checker::Reason::{self, *};

/// Each change replaces a text that the split code has just once.
#[track_caller]
fn proves_only(texts: &[&str], changes: &[(&str, &str, Reason)]) {
    assert_eq!(verdict(texts), Ok(()));
    for &(old, new, reason) in changes {
        assert_eq!(texts[1..].join("\n").matches(old).count(), 1, "{old}");
        let changed: Vec<_> = texts[1..].iter().map(|text| text.replace(old, new)).collect();
        let all: Vec<_> = [texts[0]].into_iter().chain(changed.iter().map(|it| &it[..])).collect();
        assert_eq!(verdict(&all), Err(reason), "{old} -> {new}");
    }
}

#[test]
fn a_plain_call_below_the_top_of_the_stack() {
    proves_only(
        &[
            "m (II)I; line 1; getI; iload 0; line 2; iload 1; isub; iadd; ireturn",
            "m (II)I; line 1; getI; iload 0; iload 1; call p; line 2; iadd; ireturn",
            "p (II)I; line 2; iload 0; iload 1; isub; ireturn",
        ],
        &[
            ("call p", "swap; call p", OtherValue),
            ("isub", "imul", OtherInstruction),
            ("isub", "line 3; isub", OtherLine),
            ("line 2; iload 0; iload 1;", "line 3; iload 0; iload 1; line 2;", OtherLine),
            ("p (II)I", "p (II)B", BadPart),
            ("p (II)I", "public p (II)I", BadPart),
            ("p (II)I", "synchronized p (II)I", BadPart),
            ("isub", "call p", BadCall),
        ],
    );
}

#[test]
fn a_loop_through_a_part_with_two_entries_and_two_exits() {
    proves_only(
        &[
            "m (II)I; iload 1; ifeq B; A: iinc 0; B: iload 0; iload 1; if_icmpgt X; iinc 1; getI; ifne A; \
             iload 1; ireturn; X: iload 0; ireturn",
            "m (II)I; int 2; ints; astore 2; iload 1; ifeq B; \
             A: iload 0; iload 1; int 0; aload 2; call p; goto C; B: iload 0; iload 1; int 1; aload 2; call p; \
             C: aload 2; int 0; iaload; istore 0; aload 2; int 1; iaload; istore 1; ifne X; getI; ifne A; \
             iload 1; ireturn; X: iload 0; ireturn",
            "p (III[I)I; iload 2; ifne B; iinc 0; B: iload 0; iload 1; if_icmple N; int 1; goto O; \
             N: iinc 1; int 0; O: aload 3; int 0; iload 0; iastore; aload 3; int 1; iload 1; iastore; ireturn",
        ],
        &[
            ("aload 2; int 1; iaload; istore 1;", "nop;", OtherValue),
            ("aload 3; int 1;", "aload 3; int 2;", OtherInstruction),
            ("int 2; ints", "int 1; ints", OtherInstruction),
            ("int 1; aload 2; call", "int 0; aload 2; call", OtherInstruction),
            ("ifne X", "ifeq X", OtherInstruction),
            ("if_icmple", "if_icmpgt", OtherInstruction),
            ("ifne A", "ifne B", OtherInstruction),
            ("iinc 1", "iinc 0", OtherValue),
        ],
    );
}

#[test]
fn carriers_that_are_one_array_on_some_path() {
    proves_only(
        &[
            "m (II)I; getI; ifeq A; getI; pop; A: getI; pop; iload 0; ireturn",
            "m (II)I; int 1; ints; astore 2; int 1; ints; astore 3; getI; ifeq A; getI; pop; nop; A: getI; pop; \
             aload 2; int 0; iload 0; iastore; aload 3; int 0; iload 1; iastore; aload 2; int 0; iaload; ireturn",
        ],
        &[("nop", "aload 2; astore 3", OtherInstruction)],
    );
}

#[test]
fn a_carrier_next_to_an_array_just_like_it() {
    let original = "m ()V; int 1; ints; dup; int 0; int 7; iastore; use 1; return";
    let fill = "p ([I[I)V; aload 0; int 0; int 7; iastore; aload 1; int 0; int 5; iastore; return";
    proves_only(
        &[original, "m ()V; int 1; ints; dup; int 1; ints; call p; use 1; return", fill],
        &[("call p", "swap; call p", OtherValue)],
    );
    proves_only(
        &[
            original,
            "m ()V; int 1; ints; astore 0; int 1; ints; dup; aload 0; call p; use 1; return",
            fill,
        ],
        &[("int 7", "int 8", OtherValue)],
    );
}

#[test]
fn a_switch_in_pieces() {
    proves_only(
        &[
            "m (I)I; iload 0; switch D -2147483648 A 1 B 2 A 9 C 2147483647 B; \
             A: int 1; ireturn; B: int 2; ireturn; C: int 3; ireturn; D: int 4; ireturn",
            "m (I)I; iload 0; istore 1; iload 1; int 3; if_icmpge H; iload 1; switch D -2147483648 A 1 B 2 A; \
             A: int 1; ireturn; B: int 2; ireturn; H: iload 1; call p; switch D 0 B 1 C; C: int 3; ireturn; \
             D: int 4; ireturn",
            "p (I)I; iload 0; switch N 9 C; C: int 1; ireturn; N: iload 0; switch D 2147483647 B; \
             B: int 0; ireturn; D: int 2; ireturn",
        ],
        &[
            ("int 3; if", "int 2; if", OtherValue),
            ("int 3; if", "int 10; if", OtherValue),
            ("9 C", "9 C 500 C", OtherValue),
            ("2147483647 B", "2147483646 B", OtherValue),
            ("iload 0; istore 1", "int 1; istore 1", OtherInstruction),
        ],
    );
}

#[test]
fn switches_that_go_round_hide_no_effect() {
    let original = "m (II)V; A: iload 0; switch B 1 C; C: nop; B: iload 1; switch A 1 D; D: goto A";
    proves_only(&[original, original], &[("V; A:", "V; getI; pop; A:", OtherInstruction)]);
}

#[test]
fn an_endless_loop() {
    proves_only(
        &[
            "m ()V; getI; pop; A: goto A",
            "m ()V; call p; aconst_null; athrow",
            "p ()V; getI; pop; A: goto A",
        ],
        &[("goto A", "return", OtherInstruction)],
    );
}

#[test]
fn handlers_in_order_that_see_what_a_part_wrote() {
    proves_only(
        &[
            "m ()I; int 0; istore 0; A: getI; istore 0; getI; pop; B: int 5; ireturn; \
             H: pop; iload 0; ireturn; G: athrow; catch A B H E; catch A B G any",
            "m ()I; int 0; istore 0; int 1; ints; astore 1; int 1; objects; astore 2; \
             A: iload 0; aload 1; aload 2; call p; ifeq B; aload 1; int 0; iaload; istore 0; \
             aload 2; int 0; aaload; checkcast java/lang/Throwable; aconst_null; astore 2; R: athrow; \
             B: int 5; ireturn; H: pop; iload 0; ireturn; G: athrow; catch R B H E; catch A B G any",
            "p (I[I[Ljava/lang/Object;)I; A: getI; istore 0; getI; pop; B: int 0; ireturn; \
             H: aload 2; swap; int 0; swap; aastore; aload 1; int 0; iload 0; iastore; int 1; ireturn; catch A B H E",
        ],
        &[
            ("iaload; istore 0", "iaload; pop", OtherValue),
            ("catch A B H E", "catch A B H F", OtherHandler),
            ("catch A B H E", "nop", OtherHandler),
            ("catch R B H E", "nop", OtherHandler),
            ("catch R B H E", "catch R B H F", OtherInstruction),
            ("A: getI; istore 0;", "getI; istore 0; A:", OtherHandler),
            ("java/lang/Throwable", "F", OtherInstruction),
        ],
    );
}

#[test]
fn the_order_of_rows_counts() {
    let original = "m ()I; A: getI; B: ireturn; H: int 1; ireturn; G: int 2; ireturn; catch A B H E; catch A B G F";
    proves_only(
        &[original, original],
        &[("H E; catch A B G F", "G F; catch A B H E", OtherHandler)],
    );
}

#[test]
fn a_cast_to_a_type_that_the_value_had() {
    proves_only(
        &[
            "m ()V; get; checkcast V; use 1; return",
            "m ()V; call p; checkcast S; checkcast V; use 1; return",
            "p ()Ljava/lang/Object;; get; areturn",
        ],
        &[
            ("checkcast S", "checkcast W", OtherInstruction),
            ("checkcast V", "nop", OtherInstruction),
        ],
    );
}

#[test]
fn an_object_is_let_go_of_in_time() {
    proves_only(
        &[
            "m (LS;)V; aload 0; use 1; aconst_null; astore 0; use 0; return",
            "m (LS;)V; aload 0; aconst_null; astore 0; call p; return",
            "p (LS;)V; aload 0; use 1; aconst_null; astore 0; use 0; return",
        ],
        &[
            ("aconst_null; astore 0; call", "call", Retention),
            ("use 1;", "use 1; int 1; objects; dup; astore 1; int 0; aload 0; aastore;", Retention),
        ],
    );
}

#[test]
fn a_copy_made_on_one_path_lives_no_longer_than_the_last_of_the_original() {
    proves_only(
        &[
            "m (LS;)V; aload 0; astore 1; getI; ifeq A; use 0; A: use 0; aconst_null; astore 0; use 0; \
             aconst_null; astore 1; use 0; return",
            "m (LS;)V; aload 0; astore 1; getI; ifeq A; use 0; aload 0; astore 2; A: use 0; aconst_null; astore 0; \
             use 0; aconst_null; astore 1; aconst_null; astore 2; use 0; return",
        ],
        &[("aconst_null; astore 2", "nop", Retention)],
    );
}

#[test]
fn a_slot_that_starts_empty_in_a_part_is_no_leak() {
    let turns = "A: getI; ifeq B; get; astore 1; use 0; aload 1; astore 0; goto A; B: return";
    let (original, part) = (format!("m (LS;)V; {turns}"), format!("p ()V; {turns}"));
    proves_only(
        &[&original, "m (LS;)V; aconst_null; astore 0; call p; return", &part],
        &[("aconst_null; astore 0;", "nop;", Retention)],
    );
}

#[test]
fn a_monitor_stays_in_one_method() {
    let original = "m (LS;)V; aload 0; monitorenter; aload 0; monitorexit; return";
    let (enter, exit) =
        ("p (LS;)V; aload 0; monitorenter; return", "p (LS;)V; aload 0; monitorexit; return");
    assert_eq!(
        verdict(&[original, "m (LS;)V; aload 0; call p; return", &original.replacen('m', "p", 1)]),
        Ok(())
    );
    assert_eq!(
        verdict(&[original, "m (LS;)V; aload 0; call p; aload 0; monitorexit; return", enter]),
        Err(Monitor)
    );
    assert_eq!(
        verdict(&[original, "m (LS;)V; aload 0; monitorenter; aload 0; call p; return", exit]),
        Err(Monitor)
    );
}

#[test]
fn a_final_store_stays_in_its_initializer() {
    proves_only(
        &[
            "instance <init> (LT;)V; aload 0; super; aload 0; getI; putfield f; return",
            "instance <init> (LT;)V; aload 0; super; aload 0; dup; call p; putfield f; return",
            "instance p ()I; getI; ireturn",
        ],
        &[("getI", "aload 0; getI; putfield f; int 0", FinalStore), ("dup", "aload 1", BadCall)],
    );
    let moved = [
        "<clinit> ()V; getI; putstatic s; return",
        "<clinit> ()V; call p; return",
        "p ()V; getI; putstatic s; return",
    ];
    assert_eq!(verdict(&moved), Err(FinalStore));
}
