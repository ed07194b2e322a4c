//! A method's name as people write it, or as any report prints it.

use crate::text::escape::terminal;
use crate::text::names::{brief, parameter_names};

/// What a table puts in the middle of a name that is too long. No name in a class has it.
const ELLIPSIS: &str = "...";

/// `route`, `Router.route`, `demo/Router$.route`, `Router#route(Object)`,
/// `Router::route(Ljava/lang/Object;)I`, or just a class.
#[derive(Debug, Clone)]
pub struct Selector {
    pub(super) text: String,
    /// A name may itself hold parentheses, so the parameters may start at any of them, or be absent.
    /// This has one entry for each of those choices.
    parses: Vec<Parse>,
}

/// One way to divide a selector into a name and parameters.
#[derive(Debug, Clone)]
struct Parse {
    name: String,
    /// See [`loose`].
    loose: String,
    lowercase: String,
    /// Without spaces.
    parameters: Option<String>,
}

/// How closely a method fits a selector. Only the closest count.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    ClassIgnoringCase,
    MethodIgnoringCase,
    Shortened,
    Class,
    /// With `$`, `#` or `::` taken for a dot.
    LooseMethod,
    /// The same, but only within the name of the class.
    Method,
    Exact,
}

/// A method's names in the forms that a selector is compared with.
pub(super) struct Names<'a> {
    /// These three are as a report prints them.
    class: String,
    method: String,
    full: String,
    loose_class: String,
    loose_full: String,
    descriptor: &'a str,
}

impl<'a> Names<'a> {
    pub fn new(class: &str, method: &str, descriptor: &'a str) -> Self {
        let (class, method) = (terminal(class).replace('/', "."), terminal(method).into_owned());
        let full = format!("{class}.{method}");
        Self {
            loose_class: loose(&class),
            loose_full: loose(&full),
            class,
            method,
            full,
            descriptor,
        }
    }
}

/// With a dot for each way to part names, and without the `$` that ends a Scala object's class.
fn loose(name: &str) -> String {
    let name = name.replace("::", ".");
    let name = name.split(['.', '/', '#']).map(str::trim).collect::<Vec<_>>().join(".");
    name.replace("$.", ".").trim_end_matches('$').replace('$', ".")
}

impl From<String> for Selector {
    fn from(text: String) -> Self {
        let printed = terminal(&text);
        let ends = printed.match_indices('(').map(|(end, _)| end).chain([printed.len()]);
        let parses = ends.map(|end| {
            let (name, parameters) = printed.split_at(end);
            let parameters = (!parameters.is_empty()).then(|| parameters.replace(' ', ""));
            let loose = loose(name);
            Parse {
                name: name.replace('/', "."),
                lowercase: loose.to_lowercase(),
                loose,
                parameters,
            }
        });
        Self { parses: parses.collect(), text }
    }
}

impl Selector {
    pub(super) fn fit(&self, names: &Names<'_>) -> Option<Fit> {
        let fit = |it: &Parse| it.fit(names).filter(|_| it.takes(names.descriptor));
        self.parses.iter().filter_map(fit).max()
    }

    /// From 0 to 1, how like the selector the method's name or its class's is, and whether it is the class's.
    pub(super) fn likeness(&self, names: &Names<'_>) -> (f64, bool) {
        let likeness = |name: &str| {
            let each = self.parses.iter().map(|Parse { lowercase, .. }| {
                let dots = name.rmatch_indices('.').nth(lowercase.matches('.').count());
                let end = &name[dots.map_or(0, |(at, _)| at + 1)..];
                // Spares the comparison of a name that is far too long to be meant.
                if end.len() > 2 * lowercase.len() {
                    return 0.0;
                }
                strsim::normalized_damerau_levenshtein(&end.to_lowercase(), lowercase)
            });
            each.fold(0.0, f64::max)
        };
        let (method, class) = (likeness(&names.loose_full), likeness(&names.loose_class));
        (method.max(class), class > method)
    }
}

impl Parse {
    fn fit(&self, names: &Names<'_>) -> Option<Fit> {
        let ends_with = |name: &str, end: &str| {
            name.strip_suffix(end).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        };
        let names_method = |full: &str, wanted: &str| {
            ends_with(full, wanted) && wanted.len() >= loose(&names.method).len()
        };
        let is_shortened = || {
            let simple = &names.full[names.class.rfind('.').map_or(0, |dot| dot + 1)..];
            // The dot before the method's name may stand on either side of the ellipsis.
            (0..self.name.len()).any(|at| {
                let parts = self.name.split_at_checked(at);
                let parts =
                    parts.and_then(|(start, rest)| Some((start, rest.strip_prefix(ELLIPSIS)?)));
                parts.is_some_and(|(start, end)| {
                    simple.strip_prefix(start).is_some_and(|rest| rest.ends_with(end))
                })
            })
        };
        Some(match () {
            () if names.full == self.name => Fit::Exact,
            () if names_method(&names.loose_full, &self.loose) => {
                match self.name.ends_with(&names.method) {
                    true => Fit::Method,
                    false => Fit::LooseMethod,
                }
            }
            () if ends_with(&names.loose_class, &self.loose) => Fit::Class,
            () if self.name.contains(ELLIPSIS) && is_shortened() => Fit::Shortened,
            () if names_method(&names.loose_full.to_lowercase(), &self.lowercase) => {
                Fit::MethodIgnoringCase
            }
            () if ends_with(&names.loose_class.to_lowercase(), &self.lowercase) => {
                Fit::ClassIgnoringCase
            }
            () => return None,
        })
    }

    fn takes(&self, descriptor: &str) -> bool {
        let Some(wanted) = &self.parameters else { return true };
        let printed = |text: &str| terminal(text).replace(' ', "");
        let short = without_prefixes(wanted, '.');
        let fits = |names: String| names == short || without_prefixes(&names, '$') == short;
        let readable = parameter_names(descriptor).map(|names| format!("({})", names.join(", ")));
        printed(descriptor).starts_with(wanted)
            || readable
                .is_some_and(|it| fits(printed(&it)) || fits(printed(&brief(&terminal(&it)))))
    }
}

/// `(String,int[])` for `(java.lang.String,int[])`, if the separator is a dot.
fn without_prefixes(parameters: &str, separator: char) -> String {
    let types = parameters.split_inclusive(['(', ',']);
    types.filter_map(|name| name.rsplit(separator).next()).collect()
}
