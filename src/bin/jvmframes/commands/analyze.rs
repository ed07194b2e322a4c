//! `jvmframes analyze`

use std::io::{self, Write};

use crate::batch::{AnalyzedClass, Batch, Document, SortKey};
use crate::report::{csv, html, json, table};

use super::args::{BatchArgs, PathArgs};
use crate::console::{Console, Outcome, Verdict};

/// List the methods that cost ASM the most
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    paths: PathArgs,

    /// How many methods to list [default: 20; 100 in html]
    #[arg(long, value_name = "N")]
    top: Option<usize>,

    /// List every method
    #[arg(long, conflicts_with = "top")]
    all: bool,

    /// What to order the methods by [default: verdict in table and html or with --tool, else cost; input order with --all --format jsonl]
    #[arg(long, value_name = "KEY")]
    sort: Option<SortKey>,

    /// How to print them
    #[arg(long, default_value = "table")]
    format: Format,

    /// Add each method's use of the limits that ASM has from 9.11 on (json and jsonl only)
    #[arg(long)]
    limits: bool,

    #[command(flatten)]
    batch: BatchArgs,
}

const EXAMPLES: &str = "\
Examples:
  jvmframes analyze target/classes
  jvmframes analyze --top 5 --include 'com.example.*' app.jar
  jvmframes analyze --all --format json app.jar > report.json
  jvmframes analyze --format html app.jar > report.html";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// For people, in 100 columns
    #[value(alias = "text")]
    Table,
    /// One document with a summary, which `diff` can read
    Json,
    /// One JSON object on each line
    Jsonl,
    /// For spreadsheets
    Csv,
    /// One offline page with a plot, a table and the flagged methods' heat strips
    Html,
}

pub fn run(args: Args, console: &mut Console) -> Outcome {
    if args.limits && !matches!(args.format, Format::Json | Format::Jsonl) {
        return Err(
            "--limits needs --format json or jsonl; `jvmframes check` gives the verdicts as text"
                .into(),
        );
    }
    let mut batch = args.batch.batch(args.paths.paths, console)?;
    batch.policy.settings.options.predict_limits = args.limits;
    if args.all && args.format == Format::Jsonl && args.sort.is_none() {
        console.stream(|out, console| stream_lines(&batch, out, console))?;
        return Ok(Verdict::Pass);
    }
    let top =
        (!args.all).then(|| args.top.unwrap_or(if args.format == Format::Html { 100 } else { 20 }));
    // Programs that read the other formats rely on the order by cost.
    let by_verdict =
        matches!(args.format, Format::Table | Format::Html) || !batch.policy.tools().is_empty();
    let sort = args.sort.unwrap_or(if by_verdict { SortKey::Verdict } else { SortKey::Cost });
    let write: fn(&mut dyn Write, &Document) -> io::Result<()> = match args.format {
        Format::Table => table::write,
        Format::Json => |out, document| json::write_document(out, document),
        Format::Jsonl => |out, document| {
            (document.methods.iter()).try_for_each(|record| json::write_line(out, record))
        },
        Format::Csv => |out, document| csv::write(out, &document.methods),
        Format::Html => {
            let overview = batch.overview(sort, top, console);
            console.print(|out| html::write_overview(out, &overview))?;
            return Ok(Verdict::Pass);
        }
    };
    let document = batch.document(sort, top, console);
    console.print(|out| write(out, &document))?;
    // These formats have no summary to say so.
    let (listed, all) = (document.methods.len() as u64, document.summary.methods);
    if matches!(args.format, Format::Jsonl | Format::Csv) && args.top.is_none() && listed < all {
        console.remark(format_args!("{listed} of {all} methods are listed; --all lists every one"));
    }
    Ok(Verdict::Pass)
}

/// Holds no record longer than it takes to print it.
fn stream_lines(batch: &Batch, out: &mut dyn Write, console: &mut Console) -> io::Result<()> {
    let lines = |class: AnalyzedClass<'_>| -> io::Result<Vec<u8>> {
        let mut lines = Vec::new();
        class.records().try_for_each(|record| json::write_line(&mut lines, &record))?;
        Ok(lines)
    };
    batch.try_run(console, |_| true, lines, |lines| out.write_all(&lines?)).map(drop)
}
