//! Tests of the public library, which need none of the command line's features.

mod support;

mod oracle;
