//! Numbers for people to read.

/// `1234567` is `1,234,567`.
pub fn grouped(number: u64) -> String {
    let mut digits = number.to_string();
    for position in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(position, ',');
    }
    digits
}

/// At most four characters: `987`, `1.2k`, `34M`, `7.6G`. It rounds down, so that a lower bound
/// stays one and no figure seems to have reached a limit that it has not.
pub fn compact(number: u64) -> String {
    let thousands = number.max(1).ilog10() / 3;
    let Some(suffix) = b"kMGTPE".get((thousands as usize).wrapping_sub(1)) else {
        return number.to_string();
    };
    let tenths = number / (1000_u64.pow(thousands) / 10);
    match tenths {
        ..100 => format!("{}.{}{}", tenths / 10, tenths % 10, char::from(*suffix)),
        _ => format!("{}{}", tenths / 10, char::from(*suffix)),
    }
}

/// A rough time: `<1 ms`, `12 ms`, `3.4 s`, `34 s`, `12 min`, `5 h`.
pub fn duration(micros: u64) -> String {
    let millis = micros / 1000;
    match millis {
        0 => "<1 ms".to_owned(),
        1..1000 => format!("{millis} ms"),
        1000..10_000 => format!("{}.{} s", millis / 1000, millis % 1000 / 100),
        10_000..600_000 => format!("{} s", millis / 1000),
        600_000..7_200_000 => format!("{} min", millis / 60_000),
        _ => format!("{} h", compact(millis / 3_600_000)),
    }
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
    use super::*;

    #[test]
    fn figures_at_their_boundaries() {
        assert_eq!(
            [0, 999, 1000, 123_456, 1_234_567].map(grouped),
            ["0", "999", "1,000", "123,456", "1,234,567"]
        );
        assert_eq!(
            [0, 999, 1000, 9999, 24_999_999, 999_999, u64::MAX].map(compact),
            ["0", "999", "1.0k", "9.9k", "24M", "999k", "18E"]
        );
        assert_eq!(
            [999, 1000, 3_450_000, 34_000_000, 720_000_000, 18_000_000_000].map(duration),
            ["<1 ms", "1 ms", "3.4 s", "34 s", "12 min", "5 h"]
        );
        assert_eq!([1.0, 9.96, 1234.0].map(ratio), ["1.0x", "10x", "1,234x"]);
    }
}
