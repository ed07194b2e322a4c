//! Numbers for people to read.

pub use jvmframes::text::{compact, duration, grouped};

/// What stands before a figure: `>` if it is only a lower bound.
pub fn mark(exact: bool) -> &'static str {
    if exact { "" } else { ">" }
}

/// A [`duration`] with its [`mark`].
pub fn marked_duration(micros: u64, exact: bool) -> String {
    if exact { duration(micros) } else { format!(">{}", duration(micros).replace("<1", "0")) }
}

/// A factor: `1.0x`, `25x`, `1,234x`.
pub fn ratio(ratio: f64) -> String {
    if ratio < 9.95 {
        format!("{ratio:.1}x")
    } else {
        format!("{}x", grouped(ratio.round() as u64))
    }
}

/// `1 class`, `2,000 classes`.
pub fn counted(number: u64, one: &str, many: &str) -> String {
    format!("{} {}", grouped(number), if number == 1 { one } else { many })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_factor_loses_its_decimal_from_ten_on() {
        assert_eq!([1.0, 9.96, 1234.0].map(super::ratio), ["1.0x", "10x", "1,234x"]);
    }
}
