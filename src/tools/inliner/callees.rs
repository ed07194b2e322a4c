//! Finds the method that a call runs, in the caller's class or in any that the user has given.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::callee::{Callee, KnownClass, MAX_SUPERTYPES};
use super::read;
use super::reference::Signature;
use crate::classfile::{Class, Method, opcode};

/// The classes that have been read are dropped when they add up to this.
const MAX_CACHED_BYTES: usize = 256 << 20;

/// Gives the class file that has an internal name.
type ClassSource = Box<dyn Fn(&str) -> Option<Vec<u8>> + Send + Sync>;

#[derive(Default)]
pub(in crate::tools) struct Callees {
    source: Option<ClassSource>,
    /// The class that is being compiled hides any other of its name.
    own: Option<(String, Arc<KnownClass>)>,
    others: FxHashMap<String, Option<Arc<KnownClass>>>,
    cached_bytes: usize,
    /// The declaration that each call refers to. It is cleared with each new `own`, which can
    /// change it.
    resolved: FxHashMap<Arc<Signature>, Option<Arc<Callee>>>,
}

impl Callees {
    pub fn new(source: ClassSource) -> Self {
        Self { source: Some(source), ..Self::default() }
    }

    /// Makes `class` the one that is being compiled. Returns false if it is too large for that.
    pub fn enter(&mut self, class: &Class<'_>) -> bool {
        self.resolved.clear();
        self.own = read::class(class).map(|known| (class.name().into_owned(), Arc::new(known)));
        self.own.is_some()
    }

    pub(super) fn own_method(&self, method: Method<'_>) -> Option<Arc<Callee>> {
        let key = format!("{}{}", method.name(), method.descriptor());
        self.own.as_ref()?.1.methods.get(&key).cloned()
    }

    fn class(&mut self, name: &str) -> Option<Arc<KnownClass>> {
        if let Some((_, own)) = self.own.as_ref().filter(|(own, _)| own == name) {
            return Some(own.clone());
        }
        if let Some(known) = self.others.get(name) {
            return known.clone();
        }
        let bytes = self.source.as_ref()?(name).unwrap_or_default();
        let found = Class::parse(&bytes).ok().and_then(|class| read::class(&class)).map(Arc::new);
        if self.cached_bytes > MAX_CACHED_BYTES {
            (self.others, self.cached_bytes) = Default::default();
        }
        self.cached_bytes += name.len() + found.as_ref().map_or(0, |class| class.bytes);
        self.others.insert(name.to_owned(), found.clone());
        found
    }

    /// The declaration that a call refers to (JVMS §5.4.3.3): in a superclass, or else in an
    /// interface.
    pub(super) fn declaration(&mut self, call: &Arc<Signature>) -> Option<Arc<Callee>> {
        if let Some(known) = self.resolved.get(call) {
            return known.clone();
        }
        let key = format!("{}{}", call.name, call.descriptor);
        let (mut pending, mut seen) = (VecDeque::from([call.owner.clone()]), Vec::new());
        let mut found = None;
        while let Some(name) = pending.pop_front().filter(|_| seen.len() < MAX_SUPERTYPES) {
            let Some(class) = self.class(&name).filter(|_| !seen.contains(&name)) else { continue };
            found = class.methods.get(&key).cloned();
            if found.is_some() {
                break;
            }
            if let Some((superclass, interfaces)) = class.supertypes.split_first() {
                pending.push_front(superclass.clone());
                pending.extend(interfaces.iter().cloned());
            }
            seen.push(name);
        }
        self.resolved.insert(call.clone(), found.clone());
        found
    }

    /// The declaration that a call refers to, if no override can run in its place.
    pub(super) fn target(&mut self, opcode: u8, call: &Arc<Signature>) -> Option<Arc<Callee>> {
        let callee = self.declaration(call).filter(|_| call.name != "<init>")?;
        let is_static = matches!(opcode, opcode::INVOKESTATIC | opcode::INVOKESPECIAL);
        (is_static || callee.info.is_final || self.class(&call.owner)?.is_final).then_some(callee)
    }

    /// Whether a function literal can be of this class.
    pub(super) fn is_function(&mut self, class: &str) -> bool {
        ["scala/Function", "java/util/function/"].iter().any(|start| class.starts_with(start))
            || self.class(class).is_some_and(|class| class.is_function)
    }
}

impl fmt::Debug for Callees {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Callees").finish_non_exhaustive()
    }
}
