//! Finds the locals that hold locks.

use petgraph::unionfind::UnionFind;

use super::webs::{WebId, Webs};
use crate::classfile::Body;
use crate::classfile::opcode as op;

/// For each web, whether it holds an object that is locked, or a copy of one.
///
/// HotSpot compiles a method only if it can pair its monitors, and it tells references that met
/// at a join apart by their slot alone. A new neighbour could make two locks look like one.
pub(super) fn lock_webs(body: &Body, webs: &Webs) -> Vec<bool> {
    let locked = webs.webs.len();
    let mut related = UnionFind::<usize>::new(locked + 1);
    // The web that the reference on top of the stack was last loaded from or stored to.
    let mut on_stack: Option<WebId> = None;
    for (id, instruction) in body.iter() {
        let web = webs.accessed_by(id);
        let same_object = match instruction.opcode {
            op::ASTORE => web.map(WebId::index),
            op::MONITORENTER | op::MONITOREXIT => Some(locked),
            _ => None,
        };
        if let Some((from, to)) = on_stack.zip(same_object) {
            related.union(from.index(), to);
        }
        on_stack = match instruction.opcode {
            op::ALOAD | op::ASTORE => web,
            op::DUP | op::CHECKCAST => on_stack,
            _ => None,
        };
    }
    (0..locked).map(|web| related.equiv(web, locked)).collect()
}
