//! A class's figures, in the columns of `scripts/oracle/WrittenClasses.java`.

use std::error::Error;
use std::str::FromStr;

use jvmframes::tools::Tool;
use jvmframes::{
    AsmVersion, Budget, Class, ClassSizes, MethodSizes, Options, WriteFailure, WriterFlag,
    predict_sizes,
};

pub enum Writer {
    Tool(Tool),
    Asm(WriterFlag, AsmVersion),
}

impl FromStr for Writer {
    type Err = Box<dyn Error>;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(match text.split_once('@') {
            Some(("none", asm)) => Self::Asm(WriterFlag::Nothing, asm.parse()?),
            Some(("maxs", asm)) => Self::Asm(WriterFlag::Maximums, asm.parse()?),
            Some(("frames", asm)) => Self::Asm(WriterFlag::Frames, asm.parse()?),
            _ => Self::Tool(text.parse()?),
        })
    }
}

impl Writer {
    pub fn row(&self, class: &Class<'_>) -> String {
        let (written, asm) = match *self {
            Self::Tool(tool) => (tool.predict_sizes(class, Budget::default()), tool.asm()),
            Self::Asm(flag, asm) => {
                let mut options = Options::default();
                options.asm = asm;
                (Some(predict_sizes(class, flag, options)), asm)
            }
        };
        let has_limits = asm >= "9.11".parse().unwrap();
        let compares_pool = !matches!(self, Self::Tool(tool) if tool.name() == "shade");
        let cells = match written {
            Some(Ok(written)) => cells(&written, has_limits, compares_pool),
            Some(Err(error)) => error.to_string(),
            None => "no sizes are predicted for this tool".into(),
        };
        format!("{}\t{cells}", class.name())
    }
}

fn cells(class: &ClassSizes, has_limits: bool, compares_pool: bool) -> String {
    use WriteFailure::{CodeNotFollowed, FrameLimit, JumpsNotWidened, SecondPassLimit, TooLarge};
    let any = |is_it: fn(WriteFailure) -> bool| {
        class.methods.iter().any(|method| method.failure.is_some_and(is_it))
    };
    let crashes = any(|failure| matches!(failure, JumpsNotWidened | CodeNotFollowed));
    let outcomes = [
        (any(|failure| matches!(failure, FrameLimit(_) | SecondPassLimit(_))), "limit"),
        (crashes, "crash"),
        (any(|failure| failure == TooLarge), "method-too-large"),
        (class.has_too_many_constants(), "class-too-large"),
    ];
    let outcome = outcomes.iter().find(|(applies, _)| *applies).map_or("ok", |(_, name)| name);
    if crashes {
        return outcome.into();
    }
    let merges: u64 = class.methods.iter().map(|method| method.merges).sum();
    let is_finished = class.methods.iter().all(|method| u16::try_from(method.bytes).is_ok());
    let list = |is_known: bool, figure: fn(&MethodSizes) -> u64| {
        let known = class.methods.iter().filter(|_| is_known);
        known.map(|method| figure(method).to_string()).collect::<Vec<_>>().join(",")
    };
    let is_charged = has_limits && merges > 0;
    [
        outcome.into(),
        if is_finished && compares_pool { class.constants.to_string() } else { String::new() },
        merges.to_string(),
        list(true, |method| method.bytes.into()),
        list(is_charged, |method| method.usage.operations),
        list(is_charged, |method| method.usage.bytes),
    ]
    .join("\t")
}
