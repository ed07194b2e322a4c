//! Numbers as people type them.

use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, de};

/// `25000000`, `25_000_000`, `25M`, `1.5G` or `64MiB`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Quantity(pub u64);

impl FromStr for Quantity {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        parse(text).map(Self).ok_or_else(|| {
            format!("`{text}` is not a number such as 8000, 25M or 64MiB (units: k, M, G, KiB, MiB, GiB)")
        })
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl From<Quantity> for u64 {
    fn from(quantity: Quantity) -> Self {
        quantity.0
    }
}

/// `5` or `5%`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Percent(pub u32);

impl FromStr for Percent {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = text.strip_suffix('%').unwrap_or(text).trim_end().parse();
        number.map(Self).map_err(|_| format!("`{text}` is not a whole percentage, such as 5"))
    }
}

impl fmt::Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

fn parse(text: &str) -> Option<u64> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit: u128 = match unit {
        "" => 1,
        "k" | "K" => 1000,
        "M" => 1_000_000,
        "G" => 1_000_000_000,
        "KiB" => 1 << 10,
        "MiB" => 1 << 20,
        "GiB" => 1 << 30,
        _ => return None,
    };
    let number = number.trim_end().replace('_', "");
    // Without a unit, `8.000` may well mean eight thousand.
    let (whole, fraction) = number.split_once('.').filter(|_| unit > 1).unwrap_or((&number, ""));
    let digits: u64 = format!("{whole}{fraction}").parse().ok()?;
    let scale = 10_u128.checked_pow(fraction.len().try_into().ok()?)?;
    (u128::from(digits) * unit / scale).try_into().ok()
}

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NumberOrText(PhantomData))
    }
}

impl<'de> Deserialize<'de> for Percent {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NumberOrText(PhantomData))
    }
}

/// Reads a file's value as the same text would be read from a flag.
struct NumberOrText<T>(PhantomData<T>);

impl<T: FromStr<Err = String>> de::Visitor<'_> for NumberOrText<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a whole number, or a text with a unit")
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(E::custom)
    }
}

/// Whether `value` is more than `percent` per cent above `reference`.
pub fn exceeds_by(value: u64, reference: u64, percent: u32) -> bool {
    u128::from(value) * 100 > u128::from(reference) * (100 + u128::from(percent))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_scale_and_ambiguous_numbers_are_refused() {
        assert_eq!(
            ["8000", "25_000", "25M", "1.5G", "64 MiB"].map(parse),
            [8000, 25_000, 25_000_000, 1_500_000_000, 64 << 20].map(Some)
        );
        for text in ["", "M", "-1", "8.000", "8,000", "1e6", "64MB", "99999999999G"] {
            assert_eq!(parse(text), None, "{text}");
        }
    }

    #[test]
    fn percentages_at_their_boundaries() {
        assert_eq!([1100, 1101].map(|value| exceeds_by(value, 1000, 10)), [false, true]);
    }
}
