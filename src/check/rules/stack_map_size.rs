use crate::check::rule::{Candidate, Definition, Rule, Violation};
use crate::check::{Level, Limit, Status};
use crate::diagnose::Concern;
use crate::text::grouped;

/// HotSpot keeps a stack map in one block of at most 16 MiB, which has a short header too.
const MOST_IN_HOTSPOT: u64 = (16 << 20) - 7;

impl Limit {
    /// The bytes that a method's stack map may have. The default is 16 times the longest code.
    pub const STACK_MAP_SIZE: Self = Self { name: "stack-map-size", default: 1 << 20 };
}

impl Rule {
    /// The value is the length of the method's stack map.
    pub const STACK_MAP_SIZE: Self = Self(&Definition {
        name: "stack-map-size",
        default_level: Level::Error,
        description: "The method's stack map dwarfs its code; past 16 MiB it crashes the JVM",
        remedy: "end each variable's scope after its last use, or split the method",
        limits: &[Limit::STACK_MAP_SIZE],
        lower_thresholds: |settings, it| {
            it.stack_map_bytes = settings.limit(Limit::STACK_MAP_SIZE).min(MOST_IN_HOTSPOT);
        },
        grade: |bytes, settings| match settings.limit(Limit::STACK_MAP_SIZE) {
            _ if bytes > MOST_IN_HOTSPOT => Some((Level::Error, Some(MOST_IN_HOTSPOT))),
            limit => (bytes > limit).then_some((Level::Warning, Some(limit))),
        },
        find,
        concern: Some(|percent| Concern::FrameMemory { percent }),
        ..Definition::DEFAULT
    });
}

fn find(method: &Candidate<'_>) -> Option<Violation> {
    let (length, size) = (u64::from(method.report.stack_map_bytes), method.report.size);
    let crashes = length > MOST_IN_HOTSPOT;
    let found = method.violation(length, |bytes, limit| {
        let (code, locals) = (grouped(size.bytes.into()), grouped(size.max_locals.into()));
        let effect = if crashes { ", so loading its class crashes JDK 17 and later" } else { "" };
        format!(
            "has a stack map of {bytes} bytes for {code} bytes of code and {locals} \
             locals{effect}; the limit is {limit}"
        )
    })?;
    Some(Violation { status: if crashes { Status::Invalid } else { found.status }, ..found })
}
