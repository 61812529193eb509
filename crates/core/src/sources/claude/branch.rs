//! Which records a rewind or a cancelled prompt left behind.

use rustc_hash::FxHashMap;

use super::record::Row;
use crate::sources::shared::draft::Key;

/// The tree of records, in file order.
#[derive(Default)]
pub struct Tree {
    nodes: Vec<Node>,
    index: FxHashMap<Key, u32>,
    last_message: Option<u32>,
}

struct Node {
    parent: Option<u32>,
    is_prompt: bool,
}

impl Tree {
    pub fn contains(&self, id: Key) -> bool {
        self.index.contains_key(&id)
    }

    pub fn last(&self) -> Option<u32> {
        (self.nodes.len() as u32).checked_sub(1)
    }

    pub fn add(&mut self, id: Key, row: &Row, is_prompt: bool) {
        // Only an earlier line can be a parent, which rules out cycles. A link that dangles or
        // points forward gives way to the line before.
        let parent = row.parent.and_then(|parent| self.index.get(&parent).copied()).or(self.last());
        // The first prompt was rewound or cancelled.
        let parent = parent.filter(|_| !(is_prompt && row.is_root));
        self.index.insert(id, self.nodes.len() as u32);
        self.nodes.push(Node { parent, is_prompt });
        if row.is_message {
            self.last_message = self.last();
        }
    }

    /// For each node, whether it is abandoned: a prompt off the path to the last message, or
    /// anything below one. Parallel calls also lie off that path, and they are kept.
    pub fn abandoned(&self) -> Vec<bool> {
        let mut on_path = vec![false; self.nodes.len()];
        for node in std::iter::successors(self.last_message, |node| self.nodes[*node as usize].parent) {
            on_path[node as usize] = true;
        }
        let mut abandoned: Vec<bool> = Vec::with_capacity(self.nodes.len());
        for (index, node) in self.nodes.iter().enumerate() {
            let is_passed = node.is_prompt && !on_path[index] && Some(index as u32) < self.last_message;
            abandoned.push(is_passed || node.parent.is_some_and(|parent| abandoned[parent as usize]));
        }
        abandoned
    }
}
